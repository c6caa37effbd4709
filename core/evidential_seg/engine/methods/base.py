"""What a learning method has to define."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from evidential_seg.engine.batch import Batch
from evidential_seg.engine.networks import build_network
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.plan import Plan


class Interpretation(NamedTuple):
    """Probabilities as (class, voxel) and (branch, class, voxel)."""

    ensemble: Tensor
    branches: Tensor


class Method(nn.Module, ABC):
    """Its losses may be recorded as a CUDA graph: no `.item()`, and no shape that depends on the data."""

    def __init__(self, plan: Plan, channels: int, classes: int) -> None:
        super().__init__()
        self.plan = plan
        self.classes = classes
        self.branch_count = len(method_spec(plan.method).branches)
        self.network = build_network(plan.network, channels, classes, self.branch_count)

    def forward(self, images: Tensor) -> Tensor:
        """Float32 scores as (batch, branch, class, voxel), which overlapping windows may average."""
        return torch.stack([scores.flatten(2) for scores in self.network(images)], 1).contiguous().float()

    @abstractmethod
    def loss_weights(self, step: int, fraction: float) -> dict[str, float]:
        """The weights that change during a run. `losses` gets them back as tensors."""

    @abstractmethod
    def losses(self, scores: Tensor, batch: Batch, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Named scalars. Their sum is minimised."""

    @abstractmethod
    def interpret(self, scores: Tensor) -> Interpretation:
        """From (branch, class, voxel) scores."""

    @abstractmethod
    def maps(self, scores: Tensor) -> dict[str, Tensor]:
        """The maps that the method's spec declares, each (1, voxel) and between 0 and 1."""

    def pseudo_label_scores(self, scores: Tensor) -> Tensor:
        """(class, voxel) values whose largest is the label to train on."""
        return self.interpret(scores).ensemble
