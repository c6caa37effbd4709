"""How alike scans look, judged from thumbnails that are made once."""

import io
import math
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from evidential_seg.project.cases import Case
from evidential_seg.project.links import refuse_links
from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.tracking import Track
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_channels

_SIDE = 8
_SAMPLES_PER_CELL = 4
_MOST_CASES = 200
_MOST_VOXELS = 500_000_000


def shuffled(cases: Sequence[Case]) -> list[Case]:
    """An order that owes nothing to the alphabet and hardly changes as cases come and go."""
    return sorted(cases, key=lambda case: zlib.crc32(case.name.encode(errors="replace")))


def affordable(cases: Sequence[Case], at_least: int) -> list[Case]:
    """The first ones, as many as are read in a few seconds."""
    voxels = np.cumsum([math.prod(case.grid.shape) * len(case.channels) for case in cases[:_MOST_CASES]])
    return list(cases[: max(at_least, int(np.searchsorted(voxels, _MOST_VOXELS)))])


def thumbnails(
    root: Path, cases: Sequence[Case], track: Track
) -> tuple[dict[str, np.ndarray], list[Problem]]:
    """By case name. `root` is the project's folder."""
    found = {}
    problems: list[Problem] = []
    pool = ThreadPoolExecutor(2)
    try:
        jobs = [(case, pool.submit(partial(_thumbnail, root, case))) for case in cases]
        for case, job in track(jobs, "Looking at the scans"):
            with noting_failure(case.name, problems):
                found[case.name] = job.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return found, problems


def distances(cases: Sequence[Case], pictures: dict[str, np.ndarray]) -> np.ndarray:
    """(case, case). Two typical scans are about 1 apart, as are two that differ threefold in extent."""
    looks = _pairwise(np.array([pictures[case.name] for case in cases]))
    turned = [Orientation.of(case.grid) for case in cases]
    sizes = _pairwise(np.log([[*np.multiply(each.shape, each.spacing), *each.spacing] for each in turned]))
    typical = np.median(looks[looks > 0]) if looks.any() else 1.0
    return np.hypot(looks / typical, sizes)


def _pairwise(rows: np.ndarray) -> np.ndarray:
    return np.array([np.linalg.norm(rows - row, axis=1) for row in rows])


def _thumbnail(root: Path, case: Case) -> np.ndarray:
    path = root / "cache" / "thumbnails" / f"{case.current_fingerprint()}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(io.BytesIO(path.read_bytes())).reshape(len(case.channels) * _SIDE**3)
    array, grid, _ = read_channels(list(case.channels.values()))
    picture = _shrunk(Orientation.of(grid).apply(array))
    with suppress(OSError, UserError):
        refuse_links(root, path)
        with atomic_path(path, durable=False) as partial_path:
            np.save(partial_path, picture)
    return picture


def _shrunk(image: np.ndarray) -> np.ndarray:
    """(channel, x, y, z) as a flat thumbnail. Each channel is standardised, since MR has no unit."""
    count = _SIDE * _SAMPLES_PER_CELL
    x, y, z = np.ix_(*((np.arange(count) * 2 + 1) * size // (2 * count) for size in image.shape[1:]))
    samples = image[:, x, y, z].reshape(len(image), -1).astype(np.float64)
    samples = np.clip(samples, *np.percentile(samples, [1, 99], axis=1, keepdims=True))
    samples -= samples.mean(axis=1, keepdims=True)
    samples /= np.maximum(samples.std(axis=1, keepdims=True), 1e-12)
    cells = samples.reshape(len(image), *(_SIDE, _SAMPLES_PER_CELL) * 3)
    return cells.mean(axis=(2, 4, 6)).ravel().astype(np.float32)
