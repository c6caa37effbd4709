"""Fitting a plan to the scans, the device and the time."""

import math
from dataclasses import dataclass

import numpy as np

from evidential_seg.engine import fingerprint
from evidential_seg.engine.cohort import Cohort
from evidential_seg.engine.knobs import X
from evidential_seg.engine.preparation import slices_first, thick_axis
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.plan import (
    Augmentation,
    Consistency,
    Network,
    Optimiser,
    Plan,
    Preparation,
    PseudoLabels,
)
from evidential_seg.specs.request import TrainRequest

# What a device of speed 1 does in five minutes: about this many steps of this many voxels.
_REFERENCE_STEPS = 3500
_REFERENCE_VOXELS = {2: 130_000, 3: 150_000}
_BATCH_RANGE = {2: (8, 32), 3: (2, 8)}
# A patch spans this much more than the structures do.
_CONTEXT = 1.25
# A small organ in a large scan still needs landmarks: a patch spans at least this share of each side.
_SMALLEST_VIEW = 0.25


@dataclass(frozen=True)
class Resources:
    speed: float
    """As in `Device`."""
    free_bytes: float


@dataclass(frozen=True)
class Geometry:
    """Of a typical case, in millimetres along the plan's axes."""

    slice_axis: int
    spacing: np.ndarray
    scan: np.ndarray
    structures: np.ndarray
    has_sideways_axis: bool

    @classmethod
    def of(cls, cohort: Cohort, dimensions: int | None) -> "Geometry":
        cases = [case for case, _ in cohort.labelled]
        thick = [axis for case in cases if (axis := thick_axis(case.shape, case.spacing)) is not None]
        if dimensions == 3 and all(min(case.shape) == 1 for case in cases):
            raise UserError(
                "These are 2-D images, so they cannot be trained in 3-D.", "Leave out the override."
            )
        flat = dimensions == 2 if dimensions else 2 * len(thick) > len(cases)
        slice_axis = int(np.bincount(thick or [2]).argmax())
        axes = [list(slices_first(c.shape, c.spacing, slice_axis)[1:] if flat else range(3)) for c in cases]
        spacings = np.array([np.take(case.spacing, kept) for case, kept in zip(cases, axes, strict=True)])
        shapes = np.array([np.take(case.shape, kept) for case, kept in zip(cases, axes, strict=True)])
        extents = [np.take(p.extent, kept) for p, kept in zip(cohort.prints, axes, strict=True) if p.extent]
        return cls(
            slice_axis,
            np.median(spacings, axis=0),
            np.median(spacings * shapes, axis=0),
            np.percentile(extents, 75, axis=0),
            has_sideways_axis=all(kept[0] == 0 for kept in axes),
        )


def make_plan(request: TrainRequest, cohort: Cohort, classes: int, resources: Resources) -> Plan:
    """`classes` counts the background."""
    geometry = Geometry.of(cohort, request.overrides.dimensions)
    drawn = [measured for measured in cohort.prints if measured.structures]
    chosen_spacing = request.overrides.spacing
    if chosen_spacing and len(geometry.spacing) == 2:
        chosen_spacing = chosen_spacing[:1] * 2  # type: ignore[assignment]
    if request.recipe == "paper":
        spacing, fields = _paper_sizes(geometry, chosen_spacing, classes, resources)
    else:
        spacing, fields = _auto_sizes(request, geometry, chosen_spacing, classes, resources)
        fields |= {"single_piece_classes": fingerprint.single_piece_classes(cohort.prints)}
    mirror = geometry.has_sideways_axis and fingerprint.allows_mirroring(drawn)
    fields["augmentation"] = fields["augmentation"].model_copy(update={"mirror": X.get("mirror", mirror)})
    stretched = request.recipe == "paper" and len(spacing) == 2 and not chosen_spacing
    return Plan(
        method=request.method,
        recipe=request.recipe,
        preparation=Preparation(
            spacing=np.round(spacing, 4).tolist(),
            ct_windows=fingerprint.ct_windows(drawn, request.overrides.modality),
            slice_axis=geometry.slice_axis,
            slice_shape=fields["patch"] if stretched else None,
        ),
        unlabelled_batch=fields["batch"] // 2 if cohort.unlabelled else 0,
        constant_classes=fingerprint.constant_classes(cohort.prints),
        **fields,
    )


def step_bytes(plan: Plan, classes: int) -> float:
    return (
        plan.batch * math.prod(plan.patch) * _voxel_bytes(plan.network.kind, plan.network.widths[0], classes)
    )


def _voxel_bytes(kind: str, width: int, classes: int) -> int:
    return (60 if kind == "slim" else 160) * width + 200 * classes


def _paper_sizes(geometry, chosen_spacing, classes, resources):
    flat = len(geometry.spacing) == 2
    patch, batch = ((256, 256), 24) if flat else ((112, 112, 80), 4)
    kind = "unet" if flat else "vnet"
    fitting = int(0.8 * resources.free_bytes / (math.prod(patch) * _voxel_bytes(kind, 16, classes)))
    spacing = chosen_spacing or ([geometry.scan.mean() / 256] * 2 if flat else geometry.spacing)
    return spacing, {
        "network": Network(kind=kind, widths=(16, 32, 64, 128, 256), strides=((2,) * len(patch),) * 4),
        "patch": patch,
        "batch": max(2, min(batch, fitting // 2 * 2)),
        "augmentation": Augmentation(quarter_turns=True, degrees=20 * flat),
        "optimiser": Optimiser(kind="sgd", learning_rate=0.1, weight_decay=1e-4),
        "window": patch,
        "window_stride": (128, 128) if flat else (18, 18, 4),
    }


def _auto_sizes(request, geometry, chosen_spacing, classes, resources):
    dimensions = len(geometry.spacing)
    work = resources.speed * (request.minutes / 5 if request.minutes else request.steps / _REFERENCE_STEPS)
    # More work buys both more steps and larger ones.
    scale = max(work, 0.1) ** 0.7 * X.get("scale", 1)
    width = X.get("width", 32 if scale >= 8 else 16)
    voxels = scale * _REFERENCE_VOXELS[dimensions] / (width / 16) ** 1.3 / (0.8 + 0.05 * classes)
    voxels = min(voxels, 0.6 * resources.free_bytes / _voxel_bytes("slim", width, classes))
    fewest, most = _BATCH_RANGE[dimensions]
    fewest = X.get("fewest", fewest)

    view = np.clip(
        geometry.structures * X.get("context", _CONTEXT), geometry.scan * _SMALLEST_VIEW, geometry.scan
    )
    if dimensions == 2:
        view[:] = view.max()
    spacing = np.array(
        chosen_spacing
        or _spacing_to_fit(view, geometry.spacing * X.get("finest", 1), voxels / fewest * X.get("cover", 1))
    )
    sides = view / spacing
    sides *= min(1, (voxels / fewest / sides.prod()) ** (1 / dimensions))
    strides = _strides(sides, spacing)
    unit = np.prod(strides, axis=0)
    patch = _multiple(sides, unit, np.round)
    batch = X.get("batch", int(np.clip(voxels / patch.prod() // 2 * 2, fewest, most)))
    window = np.maximum(
        patch, _multiple(np.minimum(geometry.scan / spacing * 1.1, patch * 2.5), unit, np.ceil)
    )
    widths = [min(width * 2**level, X.get("widest", 8) * width) for level in range(len(strides) + 1)]
    return spacing, {
        "network": Network(kind="slim", widths=widths, strides=strides, depth=X.get("depth", 1)),
        "patch": patch.tolist(),
        "batch": batch,
        "augmentation": Augmentation(
            foreground_share=X.get("fg", 0.67),
            degrees=X.get("degrees", 20),
            zoom=X.get("zoom", 1.25),
            elastic=X.get("elastic", 0.02),
            intensity=X.get("intensity", 1.0),
            paste_share=X.get("paste", 0.5),
            quarter_turns=X.get("turns", False),
        ),
        "optimiser": Optimiser(
            kind="adamw",
            learning_rate=X.get("lr", 5e-3),
            weight_decay=X.get("wd", 0.05),
            average_steps=X.get("ema", 100),
        ),
        "consistency": Consistency(weight=X.get("cons", 0.1)),
        "pseudo_labels": PseudoLabels(start=X.get("start", 0.35), effort=X.get("effort", 0.4)),
        "window": window.tolist(),
        "window_stride": (window * 3 // 4).clip(1).tolist(),
    }


def _spacing_to_fit(view: np.ndarray, finest: np.ndarray, voxels: float) -> list[float]:
    """Coarsens the finest axes first, in fixed steps, so that similar plans share their cache."""
    limit = finest.min()
    while np.prod(view / np.maximum(finest, limit)) > max(voxels, 8 ** len(view)):
        limit *= 2 ** (1 / 8)
    return np.maximum(finest, limit).tolist()


def _strides(sides: np.ndarray, spacing: np.ndarray) -> list[list[int]]:
    """Halves each axis while it has room, but a coarse axis only once the others have caught up."""
    strides: list[list[int]] = []
    while len(strides) < X.get("levels", 4):
        roomy = sides >= X.get("roomy", 7)
        if not roomy.any() or (strides and 2 * roomy.sum() <= len(sides)):
            break
        stride = 1 + (roomy & (spacing < 2 * spacing[roomy].min()))
        strides.append(stride.tolist())
        sides, spacing = sides / stride, spacing * stride
    return strides or [[1] * len(sides)]


def _multiple(sides, unit, rounding):
    return (np.maximum(rounding(sides / unit), 2) * unit).astype(int)
