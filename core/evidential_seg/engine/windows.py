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
from evidential_seg.engine.resampling import Box, Index, box_shape, in_last_axes, whole
from evidential_seg.specs.plan import Plan

BLOCK_VALUES = 24_000_000
"""Scores held at once. Interpreting them takes about eight times their 4 bytes each."""


def block_voxels(method: Method) -> float:
    return BLOCK_VALUES / (method.branch_count * method.classes)


@torch.no_grad()
def blended_scores(method: Method, image: Tensor, box: Box, device: Device) -> Tensor:
    """(branch, class, voxel) scores within `box` of a prepared image.

    The windows are laid out over the whole image, so how it is cut into boxes changes nothing.
    """
    window, all_starts = layout(method.plan, image.shape[1:])
    starts = [
        [start for start in along if start < wanted.stop and start + side > wanted.start]
        for along, side, wanted in zip(all_starts, window, box, strict=True)
    ]
    bounds = tuple(slice(along[0], along[-1] + side) for along, side in zip(starts, window, strict=True))
    padded = torch.zeros(len(image), *box_shape(bounds), device=device.place)
    inside = _overlap(bounds, whole(image.shape[1:]))
    padded[_relative(inside, bounds)] = image[in_last_axes(inside)].to(device.place)

    scores = torch.zeros(method.branch_count, method.classes, *box_shape(box), device=device.place)
    total_weight = torch.zeros(box_shape(box), device=device.place)
    weight = _centre_weight(window).to(device.place)
    places = [
        tuple(slice(start, start + side) for start, side in zip(corner, window, strict=True))
        for corner in itertools.product(*starts)
    ]
    together = max(1, (4_000_000 if device.is_cuda else 250_000) // math.prod(window))
    for first in range(0, len(places), together):
        group = places[first : first + together]
        inputs = torch.stack([padded[_relative(place, bounds)] for place in group])
        with device.autocast():
            outputs = method(inputs.view(len(group), len(image), *window[-method.plan.dimensions :]))
        for place, output in zip(group, outputs.unflatten(-1, window), strict=True):
            shared = _overlap(place, box)
            target, part = _relative(shared, box), _relative(shared, place)
            scores[target].addcmul_(output[part], weight[part])
            total_weight[target] += weight[part]
    return scores.div_(total_weight).flatten(2)


def layout(plan: Plan, shape: Sequence[int]) -> tuple[list[int], list[list[int]]]:
    """The smallest window that covers a prepared scan in the fewest steps, and its starts along each axis."""
    sizes = (plan.patch, plan.window, plan.window_stride, np.prod(plan.network.strides, axis=0).tolist())
    window, starts = [], []
    for size, smallest, largest, stride, unit in zip(shape, *map(with_slice_axis, sizes), strict=True):
        count = 1 + max(math.ceil((size - largest) / stride), 0)
        needed = (size + (count - 1) * (largest - stride)) / count
        side = max(math.ceil(needed / unit) * unit, smallest)
        window.append(side)
        spread = np.linspace(0, size - side, count).round().astype(int).tolist()
        starts.append(spread if count > 1 else [(size - side) // 2])
    return window, starts


def window_voxels(plan: Plan, shape: Sequence[int]) -> int:
    """How many voxels the network sees to cover a prepared scan."""
    window, starts = layout(plan, shape)
    return math.prod(window) * math.prod(map(len, starts))


def _centre_weight(window: Sequence[int]) -> Tensor:
    """A window sees least context at its edges."""
    first, second, third = (torch.exp(-4 * torch.linspace(-1, 1, side) ** 2) for side in window)
    return first[:, None, None] * second[:, None] * third


def _overlap(first: Box, second: Box) -> Box:
    return tuple(
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )


def _relative(inner: Box, outer: Box) -> Index:
    """Indexes `inner` in the last axes of an array that holds `outer`."""
    return (..., *(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)))
