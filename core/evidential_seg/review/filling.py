"""Filling a structure in between the slices on which it was painted."""

from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np
from scipy import ndimage

from evidential_seg.volumes.volume import Volume


def fill_between(
    mask: Volume, axis: int, values: Collection[int], finished: Collection[int] = ()
) -> np.ndarray:
    """(i, j, k): the classes `values` on the slices between those that hold them, and 0 elsewhere.

    Outlines are blended by their signed distances, and where classes meet, the deeper one wins.
    A class is not carried across a slice in `finished`, which is known not to hold it.
    """
    filled = np.zeros_like(mask.array)
    planes, out = np.moveaxis(mask.array, axis, 0), np.moveaxis(filled, axis, 0)
    spacing = np.delete(mask.grid.spacing, axis)
    depths: dict[int, np.ndarray] = {}
    for value in values:
        painted = np.flatnonzero((planes == value).any(axis=(1, 2))).tolist()
        for low, high in pairwise(painted):
            between = range(low + 1, high)
            if not between or any(index in finished for index in between):
                continue
            blends = _blends(planes[low] == value, planes[high] == value, len(between), spacing)
            for index, (box, depth) in zip(between, blends, strict=True):
                deepest = depths.setdefault(index, np.zeros(planes.shape[1:], np.float16))[box]
                wins = depth > deepest
                deepest[wins], out[index][box][wins] = depth[wins], value
    return filled


def _blends(
    first: np.ndarray, last: np.ndarray, count: int, spacing: np.ndarray
) -> Iterator[tuple[tuple[slice, ...], np.ndarray]]:
    """For each slice between two shapes: a box, and how deep each of its pixels lies inside the blend."""
    box = ndimage.find_objects((first | last).view(np.uint8))[0]
    first, last = first[box], last[box]
    start, end = _depth(first, spacing), _depth(last, spacing)
    # Shapes that barely overlap would shrink or vanish half-way, so they are moved along as they blend.
    apart = np.count_nonzero(first & last) < 0.5 * min(first.sum(), last.sum())
    move = apart * np.subtract(ndimage.center_of_mass(last), ndimage.center_of_mass(first))
    for share in np.arange(1, count + 1) / (count + 1):
        early = ndimage.shift(start, share * move, order=1, mode="nearest")
        late = ndimage.shift(end, (share - 1) * move, order=1, mode="nearest")
        yield box, ((1 - share) * early + share * late)[1:-1, 1:-1]


def _depth(shape: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Millimetres inside the outline, negative outside, with a margin of one pixel."""
    shape = np.pad(shape, 1)
    return ndimage.distance_transform_edt(shape, spacing) - ndimage.distance_transform_edt(~shape, spacing)
