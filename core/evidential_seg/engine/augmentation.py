"""Augmenting a whole batch at once, on the training device."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from evidential_seg.engine.batch import Batch, Crops
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.plan import Plan


def augment(crops: Crops, plan: Plan) -> Batch:
    settings = plan.augmentation
    # grid_sample lists coordinates from the last axis to the first.
    grid = _enlarge(crops.warp.flip(1), plan.patch).movedim(1, -1)
    images = functional.grid_sample(crops.images.float(), grid, align_corners=False)
    # Shifted so that the zeros from outside the crop come back as unknown.
    labels = (
        functional.grid_sample((crops.labels - UNKNOWN).float(), grid, "nearest", align_corners=False)
        + UNKNOWN
    )
    if settings.intensity:
        images = _vary_intensity(images, settings.intensity)
    if settings.paste_share:
        pasted = _random_boxes(images, settings.paste_share)
        # A patch has one set of covered classes, so only patches that agree on it can be mixed.
        half = len(images) // 2
        pasted &= (crops.uncovered == crops.uncovered.roll(half, 0)).all(1).view(-1, *[1] * (images.ndim - 1))
        images, labels = (torch.where(pasted, values.roll(half, 0), values) for values in (images, labels))
    return Batch(images, labels.flatten(2), crops.uncovered)


def _enlarge(lattice: Tensor, shape: Sequence[int]) -> Tensor:
    """Linear interpolation, corner to corner. It is one matrix product for each axis."""
    for size in shape:
        points = lattice.shape[2]
        positions = torch.linspace(0, points - 1, size, device=lattice.device)
        weights = (1 - (positions - torch.arange(points, device=lattice.device)[:, None]).abs()).clamp(min=0)
        lattice = lattice.movedim(2, -1) @ weights
    return lattice


def _vary_intensity(images: Tensor, strength: float) -> Tensor:
    space = tuple(range(2, images.ndim))
    gamma, contrast, brightness, noise = strength * torch.randn(
        4, *images.shape[:2], *[1] * len(space), device=images.device
    ).clamp(-2, 2)
    low = images.amin(space, keepdim=True)
    span = images.amax(space, keepdim=True) - low + 1e-3
    bias_lattice = torch.randn(*images.shape[:2], *[3] * len(space), device=images.device)
    bias = _enlarge(bias_lattice * (0.15 * strength), images.shape[2:])
    shaded = ((((images - low) / span) + 1e-6).log() * (0.25 * gamma).exp() + bias).exp() * span
    # The scan's own normalisation would undo most of a change in overall level.
    shaded = shaded + (images - shaded).mean(space, keepdim=True)
    grain = (torch.rand_like(images) - 0.5) * (0.3 * noise.clamp(min=0))
    return shaded * (0.15 * contrast).exp() + 0.15 * brightness + grain


def _random_boxes(images: Tensor, share: float) -> Tensor:
    """(batch, 1, *patch): a box in `share` of the patches, and nothing in the rest."""
    ones = [1] * (images.ndim - 1)
    inside = torch.rand(len(images), *ones, device=images.device) < share
    for axis, size in enumerate(images.shape[2:]):
        length, start = torch.rand(2, len(images), *ones, device=images.device)
        length = 0.4 + 0.45 * length
        start = start * (1 - length)
        position = torch.linspace(0, 1, size, device=images.device).view(size, *ones[axis + 2 :])
        inside = inside & (position >= start) & (position <= start + length)
    return inside
