"""Small pieces that the methods share. Tensors are (..., class, voxel), as in `evidence`."""

import math

import torch
from torch import Tensor

from evidential_seg.engine import ranks
from evidential_seg.engine.evidence import CLASS

_NOISE = 0.1
_TINY = 1e-30
_LARGEST_WEIGHT = 100


def with_noise(images: Tensor) -> Tensor:
    return images + _NOISE * torch.randn_like(images).clamp(-2, 2)


def safe_log(probabilities: Tensor) -> Tensor:
    return (probabilities + _TINY).log()


def entropy(probabilities: Tensor) -> Tensor:
    """In nats."""
    return -(probabilities * safe_log(probabilities)).sum(CLASS, keepdim=True)


def doubt(probabilities: Tensor) -> Tensor:
    """The entropy, in bits, of whether the likeliest class is right. 1 from even odds on."""
    right = probabilities.amax(CLASS, keepdim=True).clamp(0.5, 1)
    return entropy(torch.cat([right, 1 - right], CLASS)) / math.log(2)


def hardened(probabilities: Tensor) -> Tensor:
    """The likeliest class, one-hot and without a gradient."""
    likeliest = probabilities.detach().max(CLASS, keepdim=True).indices
    return torch.zeros_like(probabilities).scatter_(CLASS, likeliest, 1.0)


def class_sizes(truth: Tensor) -> Tensor:
    """Each class's voxels in the whole step, from (batch, 1, class, voxel)."""
    return ranks.joined_sum(truth.sum((0, 1, 3)))


def rarity_weights(sizes: Tensor, least_share: Tensor) -> Tensor:
    """From each class's voxels, the weights under which none has less than `least_share` of them all."""
    return (least_share * sizes.sum() / sizes.clamp(min=1)).clamp(1, _LARGEST_WEIGHT)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """0 if the mask is empty."""
    return (values * mask).sum() / ranks.joined_mean(mask.expand_as(values).sum().float()).clamp(min=1)
