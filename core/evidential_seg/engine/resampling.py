"""Resampling between two grids over the same field of view, as one matrix per axis.

Any box of the result can be computed from just the box of the input that it depends on.
"""

import math
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import NamedTuple

import torch
from torch import Tensor

Box = tuple[slice, ...]
Index = tuple[EllipsisType | slice, ...]


def whole(shape: Sequence[int]) -> Box:
    return tuple(slice(0, size) for size in shape)


def box_shape(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)


def in_last_axes(box: Box) -> Index:
    return (..., *box)


def split(box: Box, most_voxels: float) -> Iterator[Box]:
    """Halves the longest side until each part is small enough."""
    shape = box_shape(box)
    if math.prod(shape) <= max(most_voxels, 1):
        yield box
        return
    axis = shape.index(max(shape))
    middle = box[axis].start + shape[axis] // 2
    for half in (slice(box[axis].start, middle), slice(middle, box[axis].stop)):
        yield from split((*box[:axis], half, *box[axis + 1 :]), most_voxels)


class Resampler(NamedTuple):
    matrices: tuple[Tensor, ...]
    """(output, input) for each of the last axes."""

    @classmethod
    def between(cls, inputs: Sequence[int], outputs: Sequence[int]) -> "Resampler":
        return cls(tuple(map(_cubic_matrix, inputs, outputs)))

    def __call__(self, values: Tensor) -> Tensor:
        # Shrink first and enlarge last, so that the intermediate results stay small.
        for axis in sorted(range(-len(self.matrices), 0), key=self._growth):
            matrix = self.matrices[axis].to(values.device)
            if axis == -1:
                values = values @ matrix.T
            else:
                tail = values.shape[axis + 1 :]
                values = (matrix @ values.flatten(axis + 1)).unflatten(-1, tail)
        return values

    def for_output(self, box: Box) -> tuple["Resampler", Box]:
        """The part that computes `box`, and the box of the input that it needs."""
        rows = [matrix[side] for matrix, side in zip(self.matrices, box, strict=True)]
        used = [matrix.any(0).nonzero() for matrix in rows]
        needed = tuple(slice(int(columns[0]), int(columns[-1]) + 1) for columns in used)
        return Resampler(tuple(matrix[:, side] for matrix, side in zip(rows, needed, strict=True))), needed

    def for_input(self, box: Box) -> tuple["Resampler", Box]:
        """The part that reads `box`, and the box of the output that it reaches."""
        part, reached = self._transposed().for_output(box)
        return part._transposed(), reached

    def _transposed(self) -> "Resampler":
        return Resampler(tuple(matrix.T for matrix in self.matrices))

    def _growth(self, axis: int) -> float:
        outputs, inputs = self.matrices[axis].shape
        return outputs / inputs


def _cubic_matrix(inputs: int, outputs: int) -> Tensor:
    """Catmull-Rom weights, widened when shrinking so that fine detail does not alias."""
    ratio = inputs / outputs
    centres = (torch.arange(outputs) + 0.5) * ratio - 0.5
    distance = (torch.arange(inputs) - centres[:, None]).abs() / max(ratio, 1)
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((2.5 - 0.5 * distance) * distance - 4) * distance + 2
    weights = torch.where(distance < 1, near, torch.where(distance < 2, far, 0))
    return weights / weights.sum(1, keepdim=True)
