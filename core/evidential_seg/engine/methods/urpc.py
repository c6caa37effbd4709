"""Uncertainty-rectified pyramid consistency (Luo et al., Medical Image Analysis 80, 2022)."""

from torch import Tensor, nn

from evidential_seg.engine import ranks
from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.probabilities import safe_log
from evidential_seg.engine.methods.softmax import SoftmaxMethod
from evidential_seg.engine.networks.arrangements import PyramidNet

_ALL_BUT_SCALE = (0, 2, 3)


class PyramidConsistency(SoftmaxMethod):
    footprint = 1.3

    def make_network(self, channels: int) -> nn.Module:
        return PyramidNet(self.plan.network, channels, self.classes)

    def supervised(self, probabilities: Tensor, step: Step) -> Tensor:
        return super().supervised(probabilities, step) / probabilities.shape[1]

    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        scales = self.unlabelled(probabilities)
        mean = scales.mean(1, keepdim=True)
        divergence = (mean * (safe_log(mean) - safe_log(scales))).sum(CLASS, keepdim=True)
        trust = (-divergence).exp()
        trusted_errors = ((scales - mean).square() * trust).mean(_ALL_BUT_SCALE)
        return (
            trusted_errors / ranks.joined_mean(trust.mean(_ALL_BUT_SCALE) + 1e-8)
        ).mean() + divergence.mean()
