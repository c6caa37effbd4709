"""The default recipe: as fine and as wide as leaves time for a few thousand steps."""

import numpy as np

from evidential_seg.engine.planning.geometry import Geometry
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.plan import Augmentation, Network, Optimiser, Plan, Preparation, PseudoLabels
from evidential_seg.specs.request import TrainRequest

# What a device of speed 1 does in five minutes: about this many steps, of this many voxels in 2-D and 3-D.
_REFERENCE_STEPS = 5000
_REFERENCE_VOXELS = {2: 130_000, 3: 150_000}
# Less work than this gives fewer steps, not smaller ones.
_LEAST_WORK = 0.1
_BATCH_RANGE = {2: (8, 32), 3: (4, 8)}
# A patch spans this much more than the structures do.
_CONTEXT = {2: 1.8, 3: 1.0}
# A small organ in a large scan still needs landmarks: a patch spans at least this share of each side.
_SMALLEST_VIEW = 0.25
# Context gives way before a typical class gets narrower than this many voxels.
_VOXELS_ACROSS = 8
_MOST_HALVINGS = 4
# In a shorter run, the conservative branch still misses much of a structure when pseudo-labels begin.
_STEPS_FOR_CAUTION = 500
# A 3-D run sees a fifth as many patches as a 2-D one, too few to learn much variety from.
_AUGMENTATION = {
    2: Augmentation(
        foreground_share=0.67, shift=0.12, degrees=35, zoom=1.35, elastic=0.02, intensity=1, paste_share=0.5
    ),
    3: Augmentation(foreground_share=0.5, shift=0.06, degrees=20, zoom=1.25, elastic=0.03, intensity=1),
}


def auto_plan(request: TrainRequest, geometry: Geometry, classes: int, resources: Resources) -> Plan:
    dimensions = geometry.dimensions
    length = request.steps / _REFERENCE_STEPS if request.steps else (request.minutes or 0) / 5
    work = float(f"{resources.speed * length:.4g}")
    width, step_voxels = _step_size(work, dimensions, classes, resources)
    fewest, most = _BATCH_RANGE[dimensions]

    view = np.clip(geometry.structures * _CONTEXT[dimensions], geometry.scan * _SMALLEST_VIEW, geometry.scan)
    if dimensions == 2:
        view[:] = view.max()
    spacing = geometry.chosen_spacing
    if spacing is None:
        spacing = _spacing(geometry, view, step_voxels / fewest)
    sides = view / spacing
    sides *= min(1, (step_voxels / fewest / sides.prod()) ** (1 / dimensions))
    strides = _strides(sides, spacing)
    unit = np.prod(strides, axis=0)
    # With only two voxels along the first axis, a 3-D bf16 convolution on a CPU gets wrong gradients.
    patch = (np.maximum(np.round(sides / unit), 3) * unit).astype(int)
    # Without gradients, this many patches take no more memory than a step.
    window = patch * (4 if dimensions == 2 else 2)

    widths = tuple(width * min(2**level, 8) for level in range(len(strides) + 1))
    return Plan(
        method=request.method,
        recipe="auto",
        work=work,
        preparation=Preparation(spacing=tuple(spacing)),
        network=Network(kind="slim", widths=widths, strides=strides),
        patch=patch.tolist(),
        batch=int(np.clip(step_voxels / patch.prod() // 2 * 2, fewest, most)),
        augmentation=_AUGMENTATION[dimensions],
        optimiser=Optimiser(kind="muon", learning_rate=5e-3, weight_decay=0.2, average_steps=100),
        least_class_share=0.03,
        pseudo_labels=PseudoLabels(
            start=0.35,
            effort=0.4 / max(work, 1) ** 0.5,
            cautious=length * _REFERENCE_STEPS >= _STEPS_FOR_CAUTION,
        ),
        window=window.tolist(),
        window_stride=(window - patch // 2).tolist(),
    )


def _step_size(work: float, dimensions: int, classes: int, resources: Resources) -> tuple[int, float]:
    """The finest level's width, and the voxels in a step. More work buys both more steps and larger ones."""
    scale = max(work, _LEAST_WORK) ** 0.7
    width = 32 if scale >= 8 else 16
    cost = (width / 16) ** 1.3 * (0.8 + 0.05 * classes)
    return width, min(
        scale * _REFERENCE_VOXELS[dimensions] / cost, resources.fitting_voxels("slim", width, classes)
    )


def _spacing(geometry: Geometry, view: np.ndarray, patch_voxels: float) -> np.ndarray:
    """Coarsens the finest axes first, in fixed steps, so that similar plans share their cache."""
    limit = geometry.spacing.min()
    while True:
        spacing = np.maximum(geometry.spacing, limit)
        limit *= 2 ** (1 / 8)
        needed = view if limit * _VOXELS_ACROSS <= geometry.class_side else geometry.scan * _SMALLEST_VIEW
        if np.prod(needed / spacing) <= max(patch_voxels, 8 ** len(view)):
            return spacing


def _strides(sides: np.ndarray, spacing: np.ndarray) -> tuple[tuple[int, ...], ...]:
    """Halves each axis while it has room, but a coarse axis only once the others have caught up."""
    strides: list[tuple[int, ...]] = []
    while len(strides) < _MOST_HALVINGS:
        roomy = sides >= 7
        if not roomy.any() or (strides and 2 * roomy.sum() <= len(sides)):
            break
        stride = 1 + (roomy & (spacing < 2 * spacing[roomy].min()))
        strides.append(tuple(stride.tolist()))
        sides, spacing = sides / stride, spacing * stride
    return tuple(strides) or ((1,) * len(sides),)
