"""One step's input, before and after augmentation."""

from typing import NamedTuple

import torch
from torch import Tensor


class Crops(NamedTuple):
    """Boxes cut from prepared scans, with room to turn in. Their shapes are the same at every step."""

    images: Tensor
    """(batch, channel, *crop), float16."""
    labels: Tensor
    """(batch, 1, *crop), int16 class indices or `UNKNOWN`."""
    warp: Tensor
    """(batch, dimension, *lattice): where points spread over the patch lie in the crop, from -1 to 1."""
    uncovered: Tensor
    """(batch, class): 1 for a class that this crop's background may hold. No columns if none ever does."""


class Batch(NamedTuple):
    """Labelled patches come first."""

    images: Tensor
    """(batch, channel, *patch)."""
    labels: Tensor
    """(batch, 1, voxel): class indices or `UNKNOWN`, as floats."""
    uncovered: Tensor

    def first(self, count: int) -> "Batch":
        return Batch(*(tensor[:count] for tensor in self))

    def one_hot(self, classes: int) -> tuple[Tensor, Tensor]:
        """The truth as (batch, class, voxel), all zero where unknown, and where it is known."""
        indices = torch.arange(classes, device=self.labels.device, dtype=self.labels.dtype)
        return (self.labels == indices[:, None]).float(), (self.labels >= 0).float()

    def fold_uncovered(self, values: Tensor) -> Tensor:
        """Where the label is background, counts uncovered classes as it. (batch, branch, class, voxel)."""
        if not self.uncovered.shape[1]:
            return values
        moved = values * (self.uncovered[:, :, None] * (self.labels == 0))[:, None]
        return torch.cat([values[:, :, :1] + moved.sum(2, keepdim=True), (values - moved)[:, :, 1:]], 2)
