"""Between a file's (i, j, k) and what napari shows.

napari is never given a file's affine: with an oblique or permuting one, paint lands on the wrong voxels.
It gets a turned view of the array and a scale.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.orientation import Orientation
from napari.components import ViewerModel
from napari.layers import Layer

GRID = "evidential_seg_grid"
"""In the metadata of a layer whose data is a turned view: the grid that it came from."""
OWNED = "evidential_seg_owned"
"""In the metadata of the layers that the panel manages."""


class Turn:
    """Axes point down the body, backwards and to the left, so all three planes are radiological."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        # A stack without anatomy keeps the order of its slices.
        self.orientation = Orientation.of(grid, "IPL" if grid.has_orientation else "SPL")
        self.shape, self.scale = self.orientation.shape, self.orientation.spacing
        self.show = self.orientation.apply

    def file_slice(self, axis: int, index: int) -> tuple[int, int]:
        """A slice as napari counts it, as the file's (axis, index)."""
        flipped = self.orientation.flips[axis]
        return self.orientation.order[axis], self.shape[axis] - 1 - index if flipped else index


class Computed:
    """An array-like that napari slices, of which only that slice is computed."""

    def __init__(self, compute: Callable[..., np.ndarray], dtype: type, *arrays: np.ndarray) -> None:
        self._compute, self._arrays = compute, arrays
        self.shape, self.ndim, self.size = arrays[0].shape, arrays[0].ndim, arrays[0].size
        self.dtype: np.dtype = np.dtype(dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        return np.asarray(self._compute(*(array[key] for array in self._arrays)), self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self[...]


def own_layers(viewer: ViewerModel) -> list[Layer]:
    return [layer for layer in viewer.layers if layer.metadata.get(OWNED)]


def foreign_layers(viewer: ViewerModel, kind: type[Layer]) -> list[Any]:
    return [layer for layer in viewer.layers if isinstance(layer, kind) and not layer.metadata.get(OWNED)]


def grid_on_show(viewer: ViewerModel) -> Grid | None:
    """Of the panel's open case."""
    return next((layer.metadata[GRID] for layer in own_layers(viewer)), None)
