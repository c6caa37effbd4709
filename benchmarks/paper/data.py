"""Reading a data set, splitting it and preparing it as its protocol says."""

from functools import partial
from pathlib import Path

import numpy as np
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.discovery import FoundCase, find_cases
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_channels
from scipy import ndimage

from benchmarks.packs import PackedScan, Role
from benchmarks.paper.protocols import Protocol
from benchmarks.results import measured

_SOFT_TISSUE = (-125, 275)
_MARGIN_VOXELS = 25


def prepared_set(protocol: Protocol, source: Path, store: Path) -> list[PackedScan]:
    """Labelled scans come first. Arrays are mapped from `store`, as a set may not fit in memory."""
    store.mkdir(parents=True, exist_ok=True)
    scans = []
    for role, case in split(protocol, source):
        image, labels = (store / f"{case.name}.{part}.npy" for part in ("image", "labels"))
        spacing = measured(
            store / "spacings.json", case.name, partial(_prepare, protocol, case, image, labels)
        )
        truth = np.load(labels, mmap_mode="c") if case.mask else None
        scans.append(PackedScan(role, np.load(image, mmap_mode="c"), tuple(spacing), truth))
    return scans


def split(protocol: Protocol, source: Path) -> list[tuple[Role, FoundCase]]:
    if (source / "test_images").is_dir():
        return _as_in_folders(source)
    if not protocol.random_split:
        raise UserError(
            f"{source} has no folder test_images, and {protocol.title} has a published split.",
            "Sort it into images, labels, pool_truth, test_images and test_truth.",
        )
    apart = (source / "images").is_dir()
    cases = _with_masks(source / "images", source / "labels") if apart else _with_masks(source, None)
    order = [cases[index] for index in np.random.default_rng(0).permutation(len(cases))]
    _, validation, test = (round(count * len(cases) / sum(protocol.cases)) for count in protocol.cases)
    training = order[validation + test :]
    labelled = max(round(len(training) * protocol.labelled / protocol.cases[0]), 1)
    return _in_roles(training[:labelled], training[labelled:], order[:test])


def _as_in_folders(source: Path) -> list[tuple[Role, FoundCase]]:
    training = find_cases(source / "images", source / "labels").cases
    hidden = {}
    if (source / "pool_truth").is_dir():
        hidden = {case.name: case for case in find_cases(source / "images", source / "pool_truth").cases}
    return _in_roles(
        [case for case in training if case.mask],
        [hidden.get(case.name, case) for case in training if not case.mask],
        _with_masks(source / "test_images", source / "test_truth"),
    )


def _in_roles(*groups: list[FoundCase]) -> list[tuple[Role, FoundCase]]:
    roles: tuple[Role, ...] = ("labelled", "unlabelled", "scored")
    return [(role, case) for role, cases in zip(roles, groups, strict=True) for case in cases]


def _with_masks(images: Path, labels: Path | None) -> list[FoundCase]:
    cases = sorted(find_cases(images, labels).cases, key=lambda case: case.name)
    if lacking := [case.name for case in cases if not case.mask]:
        raise UserError(f"{lacking[0]} in {images} has no mask.", "Add its mask, or take the scan out.")
    return cases


def _prepare(protocol: Protocol, case: FoundCase, image_path: Path, labels_path: Path) -> tuple[float, ...]:
    """Returns the prepared scan's spacing."""
    image, grid, _ = read_channels(list(case.channels.values()))
    turn = Orientation.of(grid)
    image, spacing = turn.apply(image), turn.spacing
    if case.mask:
        labels = _indices(turn.apply(read_mask(case.mask, grid).volume.array), protocol, case.name)
        if protocol.cut_to_target and protocol.millimetres:
            image, labels = cut_to_target(image, labels, np.divide(spacing, protocol.millimetres))
            spacing = (protocol.millimetres,) * 3
        np.save(labels_path, labels)
    elif protocol.cut_to_target:
        raise UserError(f"{case.name} has no mask to be cut around.", "Put its mask in pool_truth.")
    np.save(image_path, image)
    return spacing


def _indices(mask: np.ndarray, protocol: Protocol, name: str) -> np.ndarray:
    if len(protocol.values) == 1:
        return (mask != 0).astype(np.uint8)
    if not np.isin(mask, (0, *protocol.values)).all():
        raise UserError(
            f"The mask of {name} has values other than 0 and {protocol.values}.",
            f"Check that this is {protocol.title}.",
        )
    return np.searchsorted((0, *protocol.values), mask).astype(np.uint8)


def cut_to_target(image: np.ndarray, labels: np.ndarray, zoom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clips a CT to soft tissue, resamples it, and keeps the structure's box with a margin."""
    resampled = {"zoom": zoom, "mode": "nearest", "grid_mode": True}
    labels = ndimage.zoom(labels, order=0, **resampled)
    (box,) = ndimage.find_objects(labels)
    box = tuple(slice(max(side.start - _MARGIN_VOXELS, 0), side.stop + _MARGIN_VOXELS) for side in box)
    clipped = image.astype(np.float32).clip(*_SOFT_TISSUE)
    return np.stack([ndimage.zoom(channel, order=1, **resampled)[box] for channel in clipped]), labels[box]
