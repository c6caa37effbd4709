"""Choosing where each step looks, and cutting it out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from evidential_seg.engine.batch import Crops
from evidential_seg.engine.preparation import with_slice_axis
from evidential_seg.engine.resampling import in_last_axes
from evidential_seg.engine.warps import random_warps, reach
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.plan import Plan

_SPOTS_PER_CLASS = 2000
_BACKGROUND_STRIDE = 7


@dataclass
class Example:
    """A prepared scan to draw patches from."""

    image: np.ndarray
    labels: np.ndarray | None = None
    uncovered: frozenset[int] = frozenset()
    spots: dict[int, np.ndarray] = field(init=False, default_factory=dict)
    """Some flat voxel indices of each class that it holds."""

    def __post_init__(self) -> None:
        if self.labels is None:
            return
        flat = self.labels.ravel()
        foreground = np.flatnonzero(flat > 0)
        classes = flat[foreground]
        by_class = {int(index): foreground[classes == index] for index in np.unique(classes)}
        # Patches of nothing but padding, air or a stripped background would teach little.
        first_channel = self.image[0].ravel()[::_BACKGROUND_STRIDE].astype(np.float32)
        in_body = first_channel > np.percentile(first_channel, 5) + 0.02
        by_class[0] = np.flatnonzero((flat[::_BACKGROUND_STRIDE] == 0) & in_body) * _BACKGROUND_STRIDE
        for index, voxels in by_class.items():
            if voxels.size:
                self.spots[index] = voxels[:: math.ceil(voxels.size / _SPOTS_PER_CLASS)].copy()


class Sampler:
    def __init__(
        self, plan: Plan, largest_shape: Sequence[int], classes: int, seed: Sequence[int], pin: bool
    ) -> None:
        """`classes` is 0 if every annotation covers every class."""
        self._plan = plan
        self._patch = np.array(with_slice_axis(plan.patch))
        self._crop = np.minimum(with_slice_axis(reach(plan)), largest_shape)
        self._classes = classes
        self._random = np.random.default_rng(list(seed))
        self._pin = pin

    def draw(self, labelled: Sequence[Example], unlabelled: Sequence[Example]) -> Crops:
        """Labelled examples stand in while there are no unlabelled ones."""
        plan, flat = self._plan, 3 - self._plan.dimensions
        pools = [labelled] * (plan.batch - plan.unlabelled_batch) + [
            unlabelled or labelled
        ] * plan.unlabelled_batch
        examples = [
            pool[int(at * len(pool))] for pool, at in zip(pools, self._random.random(plan.batch), strict=True)
        ]
        shapes = np.array([example.image.shape[1:] for example in examples])
        centres = self._centres(examples, shapes)
        corners = (centres - self._crop / 2).round().clip(0, np.maximum(shapes - self._crop, 0)).astype(int)

        images = self._buffer((plan.batch, len(examples[0].image), *self._crop), torch.float16)
        labels = self._buffer((plan.batch, 1, *self._crop), torch.int16)
        uncovered = self._buffer((plan.batch, self._classes), torch.float32).zero_()
        for row, (example, corner) in enumerate(zip(examples, corners, strict=True)):
            box = in_last_axes(tuple(map(slice, corner, corner + self._crop)))
            _fill(images.numpy()[row], example.image[box], 0)
            _fill(labels.numpy()[row], None if example.labels is None else example.labels[None][box], UNKNOWN)
            for index in example.uncovered:
                uncovered[row, index] = 1

        offsets = random_warps(plan, self._random)
        spread = (slice(None), slice(flat, None), *[None] * plan.dimensions)
        points = ((centres - corners)[spread] + offsets) / self._crop[None][spread] * 2 - 1
        warp = self._buffer(points.shape, torch.float32).copy_(torch.from_numpy(points))
        return Crops(images.flatten(2, 2 + flat), labels.flatten(2, 2 + flat), warp, uncovered)

    def _centres(self, examples: Sequence[Example], shapes: np.ndarray) -> np.ndarray:
        """In voxels from each scan's corner, so that a patch's edges fall between voxels."""
        centres = self._random.random(shapes.shape) * shapes
        on_structure = self._random.random(len(examples)) < self._plan.augmentation.foreground_share
        for row, (example, choice) in enumerate(
            zip(examples, self._random.random((len(examples), 2)), strict=True)
        ):
            classes = [index for index in example.spots if (index > 0) == on_structure[row]]
            if classes:
                spots = example.spots[classes[int(choice[0] * len(classes))]]
                centres[row] = np.add(np.unravel_index(spots[int(choice[1] * len(spots))], shapes[row]), 0.5)
        spare = shapes - self._patch
        corners = (centres - self._patch / 2).clip(np.minimum(spare, 0), np.maximum(spare, 0))
        corners += (
            self._random.uniform(-1, 1, shapes.shape) * (self._patch - 1) * self._plan.augmentation.shift
        )
        return corners.round() + self._patch / 2

    def _buffer(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(tuple(shape), dtype=dtype, pin_memory=self._pin)


def _fill(target: np.ndarray, values: np.ndarray | None, padding: int) -> None:
    if values is None or values.shape != target.shape:
        target.fill(padding)
    if values is not None:
        target[tuple(map(slice, values.shape))] = values
