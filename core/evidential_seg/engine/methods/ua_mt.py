"""UA-MT (Yu et al., arXiv:1907.07034): Mean Teacher, only where the teacher is sure."""

import math

import torch
from torch import Tensor

from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.mean_teacher import MeanTeacher
from evidential_seg.engine.methods.probabilities import entropy, masked_mean
from evidential_seg.specs.plan import Plan

_PASSES = 8


class UncertaintyAwareMeanTeacher(MeanTeacher):
    @classmethod
    def adapt(cls, plan: Plan, classes: int) -> Plan:
        network = plan.network.changed(dropout=0.5 if plan.recipe == "paper" else 0.2)
        return super().adapt(plan, classes).changed(network=network)

    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        errors = (self.unlabelled(probabilities) - self.noisy_teacher(step)).square()
        uncertainty = entropy(torch.stack([self.noisy_teacher(step) for _ in range(_PASSES)]).mean(0))
        threshold = (0.75 + 0.25 * step.weights["ramp"]) * math.log(self.classes)
        return masked_mean(errors, uncertainty < threshold)
