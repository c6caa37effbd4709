"""Small pieces that the softmax methods share. Tensors are (..., class, voxel), as in `evidence`."""

import torch
from torch import Tensor

from evidential_seg.engine import ranks
from evidential_seg.engine.evidence import CLASS

_NOISE = 0.1
_TINY = 1e-30


def with_noise(images: Tensor) -> Tensor:
    return images + _NOISE * torch.randn_like(images).clamp(-2, 2)


def safe_log(probabilities: Tensor) -> Tensor:
    return (probabilities + _TINY).log()


def entropy(probabilities: Tensor) -> Tensor:
    """In nats."""
    return -(probabilities * safe_log(probabilities)).sum(CLASS, keepdim=True)


def hardened(probabilities: Tensor) -> Tensor:
    """The likeliest class, one-hot and without a gradient."""
    likeliest = probabilities.detach().max(CLASS, keepdim=True).indices
    return torch.zeros_like(probabilities).scatter_(CLASS, likeliest, 1.0)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """0 if the mask is empty."""
    return (values * mask).sum() / ranks.joined_mean(mask.expand_as(values).sum().float()).clamp(min=1)
