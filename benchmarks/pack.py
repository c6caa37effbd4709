"""Packs a data set for `benchmarks.gpu`: python -m benchmarks.pack SET_FOLDER PACK.npz"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from evidential_seg.volumes.discovery import find_cases
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_channels

from benchmarks.packs import PackedScan, Role, write_pack


def read_folder(images: Path, labels: Path, role: Role) -> Iterator[PackedScan]:
    """Labels are still the files' own values."""
    for case in find_cases(images, labels).cases:
        image, grid, _ = read_channels(list(case.channels.values()))
        turn = Orientation.of(grid)
        mask = turn.apply(read_mask(case.mask, grid).volume.array) if case.mask else None
        yield PackedScan("unlabelled" if mask is None else role, turn.apply(image), turn.spacing, mask)


def read_set(folder: Path) -> list[PackedScan]:
    scans = [
        *read_folder(folder / "images", folder / "labels", "labelled"),
        *read_folder(folder / "test_images", folder / "test_truth", "scored"),
    ]
    values = np.unique(np.concatenate([np.unique(scan.labels) for scan in scans if scan.labels is not None]))
    for scan in scans:
        if scan.labels is not None:
            scan.labels[...] = np.searchsorted(values, scan.labels)
    return scans


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    write_pack(target, read_set(source))
    print(f"{target}: {target.stat().st_size / 1e6:.1f} MB")
