"""Running a network over a prepared scan in overlapping, blended windows."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from evidential_seg.engine.device import Device
from evidential_seg.engine.methods import Method
from evidential_seg.engine.preparation import with_slice_axis
from evidential_seg.engine.resampling import Box, box_shape

BLOCK_VALUES = 24_000_000
"""Scores held at once. Interpreting them takes about eight times their 4 bytes each."""


def block_voxels(method: Method) -> float:
    return BLOCK_VALUES / (method.branch_count * method.classes)


@torch.no_grad()
def blended_scores(method: Method, image: Tensor, box: Box, device: Device) -> Tensor:
    """(branch, class, voxel) scores within `box` of a prepared image.

    The windows are laid out over the whole image, so how it is cut into boxes changes nothing.
    """
    window = with_slice_axis(method.plan.window)
    starts = [
        [
            start
            for start in _starts(size, side, stride)
            if start < wanted.stop and start + side > wanted.start
        ]
        for size, side, stride, wanted in zip(
            image.shape[1:], window, with_slice_axis(method.plan.window_stride), box, strict=True
        )
    ]
    bounds = tuple(slice(along[0], along[-1] + side) for along, side in zip(starts, window, strict=True))
    padded = torch.zeros(len(image), *box_shape(bounds), device=device.place)
    inside = _overlap(bounds, tuple(slice(0, size) for size in image.shape[1:]))
    padded[_relative(inside, bounds)] = image[(..., *inside)].to(device.place)

    scores = torch.zeros(method.branch_count, method.classes, *box_shape(box), device=device.place)
    total_weight = torch.zeros(box_shape(box), device=device.place)
    weight = _centre_weight(window).to(device.place)
    places = [
        tuple(slice(start, start + side) for start, side in zip(corner, window, strict=True))
        for corner in itertools.product(*starts)
    ]
    # Training has held this many voxels with their gradients, so they fit.
    together = max(1, (4_000_000 if device.is_cuda else 250_000) // math.prod(window))
    for first in range(0, len(places), together):
        group = places[first : first + together]
        inputs = torch.stack([padded[_relative(place, bounds)] for place in group])
        with device.autocast():
            outputs = method(inputs.view(len(group), len(image), *method.plan.window))
        for place, output in zip(group, outputs.unflatten(-1, window), strict=True):
            shared = _overlap(place, box)
            target, part = _relative(shared, box), _relative(shared, place)
            scores[target].addcmul_(output[part], weight[part])
            total_weight[target] += weight[part]
    return scores.div_(total_weight).flatten(2)


def window_voxels(method: Method, shape: Sequence[int]) -> int:
    """How many voxels the network sees to cover a prepared scan."""
    window, stride = with_slice_axis(method.plan.window), with_slice_axis(method.plan.window_stride)
    return math.prod(window) * math.prod(map(len, map(_starts, shape, window, stride)))


def _starts(size: int, side: int, stride: int) -> list[int]:
    if size <= side:
        return [(size - side) // 2]
    return np.linspace(0, size - side, math.ceil((size - side) / stride) + 1).round().astype(int).tolist()


def _centre_weight(window: Sequence[int]) -> Tensor:
    """A window sees least context at its edges."""
    first, second, third = (torch.exp(-4 * torch.linspace(-1, 1, side) ** 2) for side in window)
    return first[:, None, None] * second[:, None] * third


def _overlap(first: Box, second: Box) -> Box:
    return tuple(
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )


def _relative(inner: Box, outer: Box) -> tuple:
    """Indexes `inner` in the last axes of an array that holds `outer`."""
    return (..., *(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)))
