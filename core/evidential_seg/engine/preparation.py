"""Turning a scan and its labels into what the network sees.

Prepared arrays always have three spatial axes. In a 2-D plan the first one counts the slices.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from evidential_seg.engine.resampling import Resampler
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.plan import CtWindow, Preparation

THICK_SLICE_RATIO = 2.5
_SAMPLE_VOXELS = 200_000


class Frame(NamedTuple):
    """How one scan's grid relates to its prepared grid."""

    axes: tuple[int, ...]
    """The scan's axes, in the prepared order."""
    source_shape: tuple[int, ...]
    """In the prepared order."""
    shape: tuple[int, ...]

    @classmethod
    def of(cls, preparation: Preparation, shape: Sequence[int], spacing: Sequence[float]) -> "Frame":
        flat = len(preparation.spacing) == 2
        axes = slices_first(shape, spacing, preparation.slice_axis) if flat else (0, 1, 2)
        sizes = preparation.slice_shape or [
            max(1, round(shape[axis] * spacing[axis] / target))
            for axis, target in zip(axes[flat:], preparation.spacing, strict=True)
        ]
        source_shape = tuple(shape[axis] for axis in axes)
        return cls(axes, source_shape, (*source_shape[:flat], *sizes))


def thick_axis(shape: Sequence[int], spacing: Sequence[float]) -> int | None:
    """The axis along which a scan is a stack of separate slices, if it has one."""
    if min(shape) == 1:
        return int(np.argmin(shape))
    return int(np.argmax(spacing)) if max(spacing) > THICK_SLICE_RATIO * np.median(spacing) else None


def slices_first(shape: Sequence[int], spacing: Sequence[float], default_axis: int) -> tuple[int, ...]:
    thick = thick_axis(shape, spacing)
    first = default_axis if thick is None else thick
    return (first, *(axis for axis in range(3) if axis != first))


def with_slice_axis(sizes: Sequence[int]) -> tuple[int, ...]:
    """A plan's patch or window, as a shape in a prepared array."""
    return (1, *sizes)[-3:]


def sample_values(channel: np.ndarray) -> np.ndarray:
    """Enough evenly spread voxels for percentiles."""
    stride = max(1, math.floor((channel.size / _SAMPLE_VOXELS) ** (1 / 3)))
    return channel[::stride, ::stride, ::stride].astype(np.float32).ravel()


def prepare_image(image: np.ndarray, frame: Frame, preparation: Preparation) -> Tensor:
    """(channel, x, y, z) in any units -> (channel, *frame.shape), standardised, in float16."""
    resample = Resampler.between(frame.source_shape, frame.shape)
    prepared = torch.empty(len(image), *frame.shape, dtype=torch.float16)
    for index, (channel, ct_window) in enumerate(zip(image, preparation.ct_windows, strict=True)):
        window = ct_window or _own_window(channel)
        values = torch.from_numpy(np.array(channel.transpose(frame.axes), np.float32, order="C"))
        values = resample(values.clamp_(window.low, window.high).sub_(window.mean).div_(window.deviation))
        if preparation.slice_shape:
            deviation, mean = torch.std_mean(values, (1, 2), keepdim=True)
            values = (values - mean) / deviation.clamp(min=1e-3)
        prepared[index] = values
    if preparation.neighbours:
        slices = torch.arange(frame.shape[0])
        return torch.cat([prepared[:, (slices + shift).clamp(0, len(slices) - 1)] for shift in (0, -1, 1)])
    return prepared


def prepare_labels(labels: np.ndarray, frame: Frame) -> Tensor:
    """Gives each prepared voxel the class that fills most of it.

    Unknown voxels have a small say, so that a thin stroke or a lone painted slice survives a coarser grid.
    """
    labels = np.ascontiguousarray(labels.transpose(frame.axes), np.int16)
    resample = Resampler.between(frame.source_shape, frame.shape)
    best_share = torch.zeros(frame.shape)
    prepared = torch.full(frame.shape, UNKNOWN, dtype=torch.int16)
    for index, box in enumerate(ndimage.find_objects(labels - (UNKNOWN - 1)), start=UNKNOWN):
        if box is None:
            continue
        part, reached = resample.for_input(box)
        share = part(torch.from_numpy(labels[box] == index).float()) * (0.15 if index == UNKNOWN else 1)
        prepared[reached][share > best_share[reached]] = index
        best_share[reached] = torch.maximum(best_share[reached], share)
    return prepared


def window_around(values: np.ndarray, tail_percent: float) -> CtWindow:
    low, high = np.percentile(values, [tail_percent, 100 - tail_percent])
    clipped = values.clip(low, high)
    return CtWindow(low=low, high=high, mean=clipped.mean(), deviation=clipped.std() or 1.0)


def _own_window(channel: np.ndarray) -> CtWindow:
    """MR units are arbitrary. The lowest value is padding or a stripped background, so it sets no scale."""
    values = sample_values(channel)
    floor = values.min()
    body = values[values > floor]
    varied = body.size and np.ptp(body) > 0
    return window_around(body if varied else values, 0.1).model_copy(update={"low": float(floor)})
