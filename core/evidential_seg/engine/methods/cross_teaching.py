"""Cross teaching between a CNN and a transformer (Luo et al., arXiv:2112.04894)."""

import torch
from torch import Tensor

from evidential_seg.engine.evidence import dice_loss
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.methods.cnn_and_transformer import CnnAndTransformer
from evidential_seg.engine.methods.probabilities import hardened


class CrossTeaching(CnnAndTransformer):
    def consistency(self, step: Step, probabilities: Tensor) -> Tensor:
        own = self.unlabelled(probabilities)
        others = hardened(own).flip(1)
        return dice_loss(own, others, known=torch.ones((), device=own.device)).mean(1).sum()
