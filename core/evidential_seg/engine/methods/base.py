"""What a learning method has to define."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from evidential_seg.engine.batch import Batch
from evidential_seg.engine.networks import build_network
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.plan import Plan

# A network that has to learn that most voxels are background spends its features on that, and loses classes.
_BACKGROUND_LOG_ODDS = 5.0
LEAST_SHARE = "least share"


class Interpretation(NamedTuple):
    """Probabilities as (class, voxel) and (branch, class, voxel)."""

    ensemble: Tensor
    branches: Tensor


class Step(NamedTuple):
    """What a method has to work with in one training step."""

    batch: Batch
    weights: Mapping[str, Tensor]
    """The method's `step_weights`."""
    student: Callable[[Tensor], Tensor]
    """Its `forward` in the device's precision, to call on any images and any number of times."""
    teacher: Callable[[Tensor], Tensor]
    """The same with the moving average of its weights: dropout is on, and no gradient flows."""


class Method(nn.Module, ABC):
    """A step may be replayed as a CUDA graph, and shared among devices.

    So it reads no value back (`.item()`), has no shape that depends on the data, makes no tensor on
    the host, and gives every parameter a gradient.
    """

    footprint: ClassVar[float] = 1.0
    """A step's memory, where 1 is that of the recipe's own network."""

    @classmethod
    def adapt(cls, plan: Plan, classes: int) -> Plan:
        """The recipe's plan, with what this method needs changed."""
        return plan

    def __init__(self, plan: Plan, channels: int, classes: int) -> None:
        super().__init__()
        self.plan = plan
        self.classes = classes
        self.branch_count = max(len(method_spec(plan.method).branches), 1)
        self.network = self.make_network(channels * (3 if plan.preparation.neighbours else 1))
        for name, values in self.state_dict().items():
            if plan.recipe == "auto" and ".classifiers." in name and name.endswith("bias"):
                values -= _BACKGROUND_LOG_ODDS / 2
                values[0] += _BACKGROUND_LOG_ODDS

    def make_network(self, channels: int) -> nn.Module:
        """It returns a list of scores: `branch_count` of them, or in training as many as the losses need."""
        return build_network(self.plan.network, channels, self.classes, self.branch_count)

    def forward(self, images: Tensor) -> Tensor:
        """Float32 scores as (batch, branch, class, voxel), which overlapping windows may average."""
        return torch.stack([scores.flatten(2) for scores in self.network(images)], 1).contiguous().float()

    @abstractmethod
    def loss_weights(self, step: int, fraction: float) -> dict[str, float]:
        """The weights that change during a run. A `Step` holds them as tensors."""

    @abstractmethod
    def step_losses(self, step: Step) -> dict[str, Tensor]:
        """Named scalars. Their sum is minimised."""

    @abstractmethod
    def interpret(self, scores: Tensor) -> Interpretation:
        """From (branch, class, voxel) scores."""

    @abstractmethod
    def maps(self, scores: Tensor) -> dict[str, Tensor]:
        """The maps that the method's spec declares, each (1, voxel) and between 0 and 1."""

    def step_weights(self, step: int, fraction: float) -> dict[str, float]:
        """`loss_weights`, and the share for `rarity_weights`. That fades, or small classes swell."""
        return {LEAST_SHARE: self.plan.least_class_share * (1 - fraction)} | self.loss_weights(step, fraction)

    def uses(self, part: str) -> bool:
        """False for one of the spec's `optional_parts` that an ablation leaves out."""
        return part not in self.plan.without

    def pseudo_label_scores(self, scores: Tensor, cautious: bool = False) -> Tensor:
        """(class, voxel) values whose largest is the label to train on. `cautious` asks for smaller ones."""
        return self.interpret(scores).ensemble
