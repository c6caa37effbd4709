"""The slices of one case that are most worth annotating."""

from collections.abc import Collection

import numpy as np

from evidential_seg.review.spots import SURE_BELOW
from evidential_seg.specs.base import Spec
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.volume import Volume

_MOST_SLICES = 3
_THICK = 1.5


class Slice(Spec):
    axis: int
    """In the file's order."""
    index: int
    """From 0."""
    reason: str


def slice_axis(grid: Grid) -> int:
    """Across the slices as they were scanned, if one axis is clearly thickest; or else head to foot."""
    if 1 in grid.shape:
        return grid.shape.index(1)
    _, middle, thickest = sorted(grid.spacing)
    return grid.spacing.index(thickest) if thickest >= _THICK * middle else Orientation.of(grid).order[2]


def middle_slice(grid: Grid) -> list[Slice]:
    axis = slice_axis(grid)
    middle = Slice(axis=axis, index=grid.shape[axis] // 2, reason="The middle of the scan.")
    return [middle] if grid.shape[axis] > 1 else []


def doubtful_slices(uncertainty: Volume, finished: Collection[int] = ()) -> list[Slice]:
    """Kept apart, since neighbouring slices teach the same. `uncertainty` is bytes, 255 for 1."""
    axis = slice_axis(uncertainty.grid)
    planes = np.moveaxis(uncertainty.array, axis, 0)
    doubt = np.array([plane[plane > 255 * SURE_BELOW].sum(dtype=np.float64) for plane in planes])
    total, reach = doubt.sum(), max(int(np.count_nonzero(doubt)) // 6, 1)
    doubt[list(finished)] = 0
    slices: list[Slice] = []
    while len(planes) > 1 and len(slices) < _MOST_SLICES and doubt.any():
        index = int(doubt.argmax())
        reason = f"It holds {100 * doubt[index] / total:.2g}% of the model's doubt about this case."
        slices.append(Slice(axis=axis, index=index, reason=reason))
        doubt[max(index - reach, 0) : index + reach + 1] = 0
    return slices
