"""Connected pieces of a class."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from evidential_seg.engine.resampling import Box

_NEIGHBOURS = np.ones((3, 3, 3), bool)
_STRAY_SHARE = 0.3


class Pieces(NamedTuple):
    class_index: int
    box: Box
    """Bounds the class."""
    numbers: np.ndarray
    """Within `box`: 0 outside the class, else the number of the voxel's piece."""
    sizes: np.ndarray
    """Voxels by piece number; 0 for number 0."""


class RemovedPiece(NamedTuple):
    class_index: int
    voxels: int
    centre: tuple[int, ...]
    """The index of a voxel inside it."""


def find_pieces(mask: np.ndarray, classes: Collection[int]) -> Iterator[Pieces]:
    for index, box in enumerate(ndimage.find_objects(mask) if classes else (), start=1):
        if box is not None and index in classes:
            numbers = ndimage.label(mask[box] == index, _NEIGHBOURS)[0]
            yield Pieces(index, box, numbers, np.bincount(numbers[numbers > 0]))


def keep_largest_pieces(
    mask: np.ndarray, classes: Collection[int], doubt: np.ndarray | None = None
) -> list[RemovedPiece]:
    """Cuts `mask` in place. Sizeable pieces that go are returned, and set to 255 in `doubt`."""
    removed = []
    for index, box, numbers, sizes in find_pieces(mask, classes):
        largest = sizes.argmax()
        mask[box][(numbers > 0) & (numbers != largest)] = 0
        for number in np.flatnonzero(sizes >= 0.01 * sizes[largest]):
            if number == largest:
                continue
            piece = numbers == number
            if doubt is not None:
                doubt[box][piece] = 255
            voxels = np.argwhere(piece) + [side.start for side in box]
            centre = voxels[np.square(voxels - voxels.mean(0)).sum(1).argmin()]
            removed.append(RemovedPiece(index, len(voxels), tuple(centre.tolist())))
    return removed


def drop_strays(mask: np.ndarray) -> None:
    """Takes touching classes as one piece, and clears each piece that holds little of every class."""
    marked = mask > 0
    numbers, count = ndimage.label(marked)
    pieces, classes, kept = numbers[marked], mask[marked], np.zeros(count + 1, bool)
    for index in np.unique(classes):
        sizes = np.bincount(pieces[classes == index], minlength=count + 1)
        kept |= sizes >= _STRAY_SHARE * sizes.max()
    mask[marked] = classes * kept[pieces]
