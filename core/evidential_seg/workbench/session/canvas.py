"""An annotation as a viewer paints it, and the rule for what it makes known.

`paint` holds a class's value, `stroke` where the user painted "this is background", and 0 where nothing is
painted. An unpainted voxel is background on a finished slice or if `whole` is set. Elsewhere it is unknown.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from evidential_seg.project.annotations import Origin
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume

STROKE_NAME = "background"
STROKE_COLOUR = "#4a4fe0"
KNOWN_COLOUR = "#5fd08a"
"""For marking finished slices."""

_SLAB = 8


@dataclass(eq=False)
class Canvas:
    grid: Grid
    paint: np.ndarray
    """(i, j, k), unsigned. The viewer writes into it, or into a view of it."""
    finished: frozenset[tuple[int, int]] = frozenset()
    """(axis, index) of each finished slice."""
    whole: bool = False
    """Every slice is finished."""
    origin: Origin = field(default_factory=Origin)
    covers: tuple[int, ...] | None = None
    """The classes that its background rules out. None while it has no saved background: then it is all."""

    @classmethod
    def blank(cls, grid: Grid, values: tuple[int, ...]) -> Self:
        return cls(grid, np.zeros(grid.shape, np.min_scalar_type(max(values, default=0) + 1), order="F"))

    @classmethod
    def of(cls, mask: Volume, values: tuple[int, ...], origin: Origin, covers: tuple[int, ...]) -> Self:
        """From a saved mask. A slice that has no unknown voxel is finished."""
        canvas = cls.blank(mask.grid, values)
        np.maximum(mask.array, 0, out=canvas.paint, casting="unsafe")
        canvas.origin, canvas.whole = origin, bool(mask.array.min() != UNKNOWN)
        if canvas.whole:
            canvas.covers = covers
            return canvas
        unknown, background = mask.array == UNKNOWN, mask.array == 0
        canvas.covers = covers if background.any() else None
        canvas.finished = frozenset(
            (axis, index)
            for axis, others in enumerate([(1, 2), (0, 2), (0, 1)])
            for index in np.flatnonzero(~unknown.any(axis=others)).tolist()
        )
        canvas.paint[background & ~canvas.finished_voxels()] = canvas.stroke
        return canvas

    @property
    def stroke(self) -> int:
        """The value of a background stroke, which no class has."""
        return int(np.iinfo(self.paint.dtype).max)

    @property
    def is_correction(self) -> bool:
        """It holds a prediction that the user has not yet checked throughout."""
        return self.origin.kind == "corrected" and not self.whole

    def is_finished(self, axis: int, index: int) -> bool:
        return self.whole or (axis, index) in self.finished

    def finished_along(self, axis: int) -> list[int]:
        return sorted(index for each, index in self.finished if each == axis)

    def finished_voxels(self) -> np.ndarray:
        """(i, j, k) booleans: where an unpainted voxel is background."""
        voxels = np.ones_like(self.paint, bool) if self.whole else np.zeros(self.grid.shape, bool, order="F")
        for axis, index in self.finished:
            np.moveaxis(voxels, axis, 0)[index] = True
        return voxels

    def mask(self) -> Volume:
        """As the project stores it."""
        array: np.ndarray = self.paint.astype(np.int16 if self.paint.itemsize == 1 else np.int32)
        if not self.whole:
            array -= (self.paint == 0) & ~self.finished_voxels()  # UNKNOWN is 0 less 1.
        array[self.paint == self.stroke] = 0
        return Volume(array, self.grid)

    def open_to(self, predicted: np.ndarray) -> np.ndarray:
        """Where a prediction may be taken over: the voxels of whose class the user has said nothing."""
        free = (self.paint == 0) & ~self.finished_voxels()
        if self.covers is not None:
            newer = ~np.isin(predicted, self.covers, kind="sort")
            free |= newer & ((self.paint == 0) | (self.paint == self.stroke))
        return free & (predicted != 0)

    def copy(self) -> Self:
        return replace(self, paint=self.paint.copy(order="K"))

    def same_as(self, other: "Canvas") -> bool:
        if (self.finished, self.whole) != (other.finished, other.whole):
            return False
        slabs = (np.s_[..., start : start + _SLAB] for start in range(0, self.grid.shape[2], _SLAB))
        return all(np.array_equal(self.paint[slab], other.paint[slab]) for slab in slabs)
