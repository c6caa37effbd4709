"""MC-Net+ (Wu et al., arXiv:2109.09960): three decoders, each drawn to the others' sharpened outputs."""

from torch import Tensor, nn

from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.softmax import SoftmaxMethod
from evidential_seg.engine.networks.arrangements import ThreeWaysUp

_TEMPERATURE = 0.1


class McNetPlus(SoftmaxMethod):
    footprint = 2.0

    def make_network(self, channels: int) -> nn.Module:
        return ThreeWaysUp(self.plan.network, channels, self.classes)

    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        """On labelled patches too, summed over the six ordered pairs of decoders."""
        powers = probabilities.detach() ** (1 / _TEMPERATURE)
        sharpened = powers / powers.sum(CLASS, keepdim=True)
        errors = (probabilities - sharpened.roll(1, 1)).square() + (
            probabilities - sharpened.roll(2, 1)
        ).square()
        return errors.sum(1).mean()
