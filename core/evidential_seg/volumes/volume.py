"""Voxels that know where they lie."""

from dataclasses import dataclass

import numpy as np

from evidential_seg.volumes.grid import Grid


@dataclass(frozen=True, eq=False)
class Volume:
    """`array` is indexed (i, j, k), like `grid.shape`."""

    array: np.ndarray
    grid: Grid

    def __post_init__(self) -> None:
        if self.array.shape != self.grid.shape:
            raise ValueError(f"an array of shape {self.array.shape} cannot lie on a {self.grid.shape} grid")
