"""Cross pseudo supervision (Chen et al., arXiv:2106.01226): each network learns the other's masks."""

from torch import Tensor, nn

from evidential_seg.engine.evidence import CLASS
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.probabilities import hardened, safe_log
from evidential_seg.engine.methods.softmax import SoftmaxMethod
from evidential_seg.engine.networks.arrangements import SideBySide


class CrossPseudoSupervision(SoftmaxMethod):
    footprint = 2.0

    def make_network(self, channels: int) -> nn.Module:
        return SideBySide([super().make_network(channels), super().make_network(channels)], predicting=1)

    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        own = self.unlabelled(probabilities)
        others = hardened(own).flip(1)
        return -safe_log((own * others).sum(CLASS)).sum(1).mean()
