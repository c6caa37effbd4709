"""The evidence algebra of ETC-Net (Zhang et al., arXiv:2404.07032), with the paper's equation numbers.

Tensors are (..., class, voxel). What has no class axis keeps one of length 1, so that it broadcasts.
"""

import math

import torch
from torch import Tensor

from evidential_seg.engine import ranks

CLASS = -2


def strength(evidence: Tensor) -> Tensor:
    """Eq. 1-2: S, the sum of alpha = evidence + 1."""
    return evidence.sum(CLASS, keepdim=True) + evidence.shape[CLASS]


def probability(evidence: Tensor) -> Tensor:
    """Eq. 3 and 19: the Dirichlet's mean."""
    return (evidence + 1) * strength(evidence).reciprocal()


def belief(evidence: Tensor) -> Tensor:
    """Eq. 5. With `vacuity` it sums to 1 (Eq. 4)."""
    return evidence / strength(evidence)


def vacuity(evidence: Tensor) -> Tensor:
    """Eq. 5: u, the uncertainty mass."""
    return evidence.shape[CLASS] / strength(evidence)


def expected_cross_entropy(evidence: Tensor, truth: Tensor) -> Tensor:
    """Eq. 7: Eq. 6 averaged over the Dirichlet, for each voxel. `truth` is one-hot."""
    true_alpha = (evidence * truth).sum(CLASS, keepdim=True) + 1
    return torch.digamma(strength(evidence)) - torch.digamma(true_alpha)


def misleading_evidence_kl(evidence: Tensor, truth: Tensor) -> Tensor:
    """Eq. 9: from the Dirichlet of the wrong classes' evidence to the uniform one, for each voxel."""
    wrong = evidence * (1 - truth)
    alpha, total = wrong + 1, strength(wrong)
    per_class = wrong * (torch.digamma(alpha) - torch.digamma(total)) - torch.lgamma(alpha)
    return torch.lgamma(total) - math.lgamma(evidence.shape[CLASS]) + per_class.sum(CLASS, keepdim=True)


def dice_loss(probabilities: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Eq. 10-11 over the known voxels of a batch: (batch, ..., class, voxel) -> (..., class)."""
    overlap = ranks.joined_sum((probabilities * truth).sum(-1).sum(0))
    total = ranks.joined_sum(((probabilities * known).sum(-1) + truth.sum(-1)).sum(0))
    return 1 - (2 * overlap + 1) / (total + 1)


def cross_supervision(teacher: Tensor, teacher_vacuity: Tensor, student: Tensor) -> Tensor:
    """Eq. 12-14, on probabilities. Only the student learns."""
    return ((1 - teacher_vacuity.detach()) * (student - teacher.detach()).square()).mean()


def conflict(first: Tensor, second: Tensor) -> Tensor:
    """Q of Eq. 16-17, from evidence: the belief that the two put on different classes."""
    agreement = (belief(first) * belief(second)).sum(CLASS, keepdim=True)
    return (1 - vacuity(first)) * (1 - vacuity(second)) - agreement


def fuse(first: Tensor, second: Tensor) -> Tensor:
    """Eq. 16-18: Dempster's rule, on evidence. 1 - Q cancels, so full conflict divides by nothing."""
    return first + second + first * second / first.shape[CLASS]


def fusion_loss(fused: Tensor, student: Tensor) -> Tensor:
    """Eq. 20, on probabilities. Only the student learns."""
    return (student - fused.detach()).square().mean() * student.shape[CLASS]


def kl_ramp(step: int) -> float:
    """Lambda of Eq. 8."""
    return min(1.0, step / 200)


def gaussian_ramp(progress: float) -> float:
    """Eq. 22 without w_max, where `progress` is t / t_max."""
    return math.exp(-5 * (1 - min(progress, 1.0)) ** 2)
