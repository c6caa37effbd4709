"""Turning arrays to the nearest anatomical axes and back, without resampling."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from evidential_seg.volumes.grid import Grid

_DIRECTIONS = {
    "R": (1, 0, 0),
    "L": (-1, 0, 0),
    "A": (0, 1, 0),
    "P": (0, -1, 0),
    "S": (0, 0, 1),
    "I": (0, 0, -1),
}


@dataclass(frozen=True)
class Orientation:
    """Turned axis n is the file's axis `order[n]`, reversed if `flips[n]`."""

    order: tuple[int, ...]
    flips: tuple[bool, ...]
    shape: tuple[int, int, int]
    spacing: tuple[float, float, float]

    @classmethod
    def of(cls, grid: Grid, axes: str = "RAS") -> Self:
        """`axes` says where each turned axis points: "SPL" gives the (z, y, x) arrays of a viewer."""
        columns = grid.matrix[:3, :3]
        cosines = np.array([_DIRECTIONS[axis] for axis in axes]) @ (columns / np.linalg.norm(columns, axis=0))
        i, j, k = max(permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum())
        return cls(
            order=(i, j, k),
            flips=tuple(bool(cosine < 0) for cosine in cosines[range(3), (i, j, k)]),
            shape=(grid.shape[i], grid.shape[j], grid.shape[k]),
            spacing=(grid.spacing[i], grid.spacing[j], grid.spacing[k]),
        )

    def apply(self, array: np.ndarray) -> np.ndarray:
        """A view of (..., i, j, k) along the anatomical axes."""
        return self._flip(np.moveaxis(array, [axis - 3 for axis in self.order], (-3, -2, -1)))

    def undo(self, array: np.ndarray) -> np.ndarray:
        """A view of a turned array in the file's order."""
        return np.moveaxis(self._flip(array), (-3, -2, -1), [axis - 3 for axis in self.order])

    def apply_index(self, index: Sequence[int]) -> tuple[int, int, int]:
        i, j, k = self._flip_index([index[axis] for axis in self.order])
        return i, j, k

    def undo_index(self, index: Sequence[int]) -> tuple[int, int, int]:
        unflipped = self._flip_index(index)
        i, j, k = (unflipped[self.order.index(axis)] for axis in range(3))
        return i, j, k

    def _flip(self, array: np.ndarray) -> np.ndarray:
        return np.flip(array, tuple(axis - 3 for axis, flip in enumerate(self.flips) if flip))

    def _flip_index(self, index: Sequence[int]) -> list[int]:
        return [
            int(size - 1 - at if flip else at)
            for at, size, flip in zip(index, self.shape, self.flips, strict=True)
        ]
