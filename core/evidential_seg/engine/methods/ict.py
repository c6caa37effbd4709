"""Interpolation consistency training (Verma et al., arXiv:1903.03825)."""

import numpy as np
import torch
from scipy.special import betaincinv
from torch import Tensor

from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.mean_teacher import MeanTeacher
from evidential_seg.specs.plan import Plan

# Beta(0.2, 0.2) as a table of quantiles, which any device can draw from.
_SHARES = betaincinv(0.2, 0.2, (np.arange(1024) + 0.5) / 1024).tolist()


class InterpolationConsistency(MeanTeacher):
    shares: Tensor

    def __init__(self, plan: Plan, channels: int, classes: int) -> None:
        super().__init__(plan, channels, classes)
        self.register_buffer("shares", torch.tensor(_SHARES), persistent=False)

    def step_losses(self, step: Step) -> dict[str, Tensor]:
        count, images = self.plan.unlabelled_batch, step.batch.images
        if not count:
            return super().step_losses(step)
        # A lone unlabelled patch takes a labelled one as its partner.
        sources = images[-max(count, 2) :]
        shares = self.shares[torch.randint(len(self.shares), (count,), device=images.device)]

        def mixed(values: Tensor) -> Tensor:
            return values[-count:].lerp(values.roll(1, 0)[-count:], shares.view(-1, *[1] * (values.ndim - 1)))

        target = mixed(step.teacher(sources).softmax(CLASS))
        probabilities = step.student(torch.cat([images[:-count], mixed(sources)])).softmax(CLASS)
        return {
            "supervised": self.supervised(probabilities, step),
            "consistency": self.ramped(step) * (self.unlabelled(probabilities) - target).square().mean(),
        }
