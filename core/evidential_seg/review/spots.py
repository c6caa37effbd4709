"""The places in one prediction that most deserve a look."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from evidential_seg.project.predictions import Findings
from evidential_seg.volumes.volume import Volume

SURE_BELOW = 0.4
"""A map's value, from 0 to 1, under which the model counts as sure."""

_MOST_SPOTS = 8
_CELLS_ALONG = 64
_CELLS_APART = 6
_WEAKEST_SHARE = 0.3


@dataclass(frozen=True)
class Spot:
    index: tuple[int, int, int]
    """A voxel, in the file's axis order."""
    reason: str


def doubtful_spots(findings: Findings, uncertainty: Volume) -> list[Spot]:
    """Pieces that were cut away, then the densest patches of doubt. `uncertainty` is bytes, 255 for 1."""
    names = {label.value: label.name for label in findings.classes}
    pieces = sorted(findings.removed_pieces, key=lambda piece: -piece.voxels)
    spots = [
        Spot(piece.centre, f"A separate piece of {names[piece.value]} ({piece.voxels:,} voxels) was removed.")
        for piece in pieces
    ]
    peaks = _peaks(uncertainty, taken=[spot.index for spot in spots])
    return spots + [Spot(index, "The model is unsure here.") for index in peaks]


def _peaks(uncertainty: Volume, taken: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Every outline has a thin rim of doubt, so it is summed over cells of about equal sides."""
    array, spacing = uncertainty.array, np.array(uncertainty.grid.spacing)
    cell = np.maximum(np.rint((spacing * array.shape).max() / _CELLS_ALONG / spacing), 1).astype(int)
    sums = _cell_sums(array, cell)
    density = ndimage.gaussian_filter(sums, 1.5 * (cell * spacing).min() / (cell * spacing), mode="constant")
    density[sums == 0] = 0
    reach = np.rint(_CELLS_APART * (cell * spacing).min() / (cell * spacing)).astype(int)
    weakest = _WEAKEST_SHARE * density.max()

    def clear_around(at: np.ndarray) -> None:
        density[tuple(map(slice, np.maximum(at - reach, 0), at + reach + 1))] = 0

    for index in taken:
        clear_around(index // cell)
    peaks: list[tuple[int, int, int]] = []
    while len(peaks) < _MOST_SPOTS and density.max() > weakest:
        at = np.array(np.unravel_index(density.argmax(), density.shape))
        inside = array[tuple(map(slice, at * cell, (at + 1) * cell))]
        i, j, k = (at * cell + np.unravel_index(inside.argmax(), inside.shape)).tolist()
        peaks.append((i, j, k))
        clear_around(at)
    return peaks


def _cell_sums(array: np.ndarray, cell: np.ndarray) -> np.ndarray:
    slabs = []
    for start in range(0, array.shape[2], cell[2]):
        slab = array[..., start : start + cell[2]]
        plane = (slab * (slab > 255 * SURE_BELOW)).sum(axis=2, dtype=np.float32)
        for axis in (0, 1):
            plane = np.add.reduceat(plane, np.arange(0, plane.shape[axis], cell[axis]), axis=axis)
        slabs.append(plane)
    return np.stack(slabs, axis=2)
