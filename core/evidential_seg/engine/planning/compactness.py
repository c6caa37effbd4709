"""Whether a partial annotation shows a class as one body."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from evidential_seg.engine.surroundings import viewing_axis
from evidential_seg.specs.classes import UNKNOWN

_FEWEST_SLICES = 3
# With less than this share of the fullest slice's paint, a slice is only crossed by paint from another view.
_VISITED = 0.1
# Strokes on one structure may miss each other by twice this many voxels.
_REACH = 2


def surveyed_axis(labels: np.ndarray, spacing: Sequence[float]) -> int | None:
    """The axis along which painted slices span half of the scan. Fewer would not show a second lesion."""
    known = labels > UNKNOWN
    axis = viewing_axis(known, spacing)
    paint = np.count_nonzero(np.moveaxis(known, axis, 0), (1, 2))
    visited = np.flatnonzero(paint > _VISITED * paint.max())
    return axis if len(visited) >= _FEWEST_SLICES and 2 * np.ptp(visited) >= len(paint) else None


def largest_stack_share(painted: np.ndarray, axis: int) -> float:
    """Paint that lies over other paint, seen along `axis`, is one stack."""
    depth = np.count_nonzero(painted, axis)
    stacks = ndimage.label(ndimage.binary_dilation(depth > 0, iterations=_REACH))[0]
    return float(np.bincount(stacks.ravel(), depth.ravel()).max() / depth.sum())
