"""What the annotated scans tell the planner."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from statistics import median

import numpy as np
from scipy import ndimage

from evidential_seg.engine.cache import cache_name
from evidential_seg.engine.job import Case, Labels
from evidential_seg.engine.pieces import find_pieces
from evidential_seg.engine.planning.compactness import largest_stack_share, surveyed_axis
from evidential_seg.engine.preparation import sample_values, window_around
from evidential_seg.engine.resampling import box_shape
from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.plan import CtWindow

_INTENSITY_QUANTILES = np.linspace(0.0025, 0.9975, 200)
# No MR magnitude image is negative, and any CT holds fat or air.
_CT_BELOW = -80.0
# A smaller share of a class is a slip of the brush, not a second piece.
_STRAY_SHARE = 0.005
_COMPACT_SHARE = 0.9
# A scan's correlation with its mirror image, from which on its middle is taken for the body's.
_SYMMETRIC = 0.7


class Structure(Spec):
    """One class in one annotation."""

    voxels: int
    box_shape: tuple[int, ...]
    main_share: float | None
    """Of its largest piece or, if partly annotated, stack of paint. None if too few slices were painted."""
    sideways: float
    """Its centre, from -0.5 at the scan's left edge to 0.5 at its right."""


class Fingerprint(Spec):
    """Of one annotated case."""

    complete: bool
    has_ample_background: bool
    """More of it than strokes would cover."""
    structures: dict[int, Structure]
    extent: tuple[float, ...]
    """Of all structures together, in millimetres."""
    volume: float
    """Of all structures together, in cubic millimetres."""
    contrast_with_other_side: float
    """Between the structures and their mirror image's place, in deviations. 0 in an asymmetric scan."""
    darkest: tuple[float, ...]
    """A low percentile of each channel."""
    intensities: tuple[tuple[float, ...], ...]
    """Quantiles of each channel in and around the structures."""
    class_intensities: tuple[tuple[float, ...], ...]
    """For each channel, a low and a high percentile of each class."""


def fingerprint(case: Case, labels: Labels, cache_dir: Path) -> Fingerprint:
    # A project's cache outlives a release, which may have measured other things.
    name = cache_name(case.key, labels.key, *Fingerprint.model_fields, *Structure.model_fields)
    path = cache_dir / "fingerprints" / f"{name}.json"
    if not path.exists():
        measured = measure(case.load(), labels.load(), case.spacing)
        with atomic_path(path) as partial:
            partial.write_text(measured.model_dump_json(), encoding="utf-8")
    return Fingerprint.model_validate_json(path.read_bytes())


def measure(image: np.ndarray, labels: np.ndarray, spacing: Sequence[float]) -> Fingerprint:
    structures, class_intensities = {}, np.empty((len(image), 0))
    complete = bool(labels.min() > UNKNOWN)
    axis = None if complete else surveyed_axis(labels, spacing)
    for index, box, numbers, sizes in find_pieces(labels, range(1, int(labels.max()) + 1)):
        stack_share = None if axis is None else largest_stack_share(numbers, axis)
        centre = box[0].start + np.average(np.arange(len(numbers)), weights=np.count_nonzero(numbers, (1, 2)))
        structures[index] = Structure(
            voxels=sizes.sum(),
            box_shape=numbers.shape,
            main_share=sizes.max() / sizes.sum() if complete else stack_share,
            sideways=(centre + 0.5) / len(labels) - 0.5,
        )
        typical = [np.percentile(channel[box][numbers > 0], (10, 90)) for channel in image]
        class_intensities = np.hstack([class_intensities, typical])
    bounds = ndimage.find_objects((labels > 0).view(np.uint8))
    return Fingerprint(
        complete=complete,
        has_ample_background=_has_ample_background(labels),
        structures=structures,
        extent=tuple(np.multiply(box_shape(bounds[0]), spacing)) if bounds else (),
        volume=sum(each.voxels for each in structures.values()) * np.prod(spacing),
        contrast_with_other_side=_contrast_with_other_side(image, labels > 0),
        darkest=tuple(np.percentile(sample_values(channel), 0.5) for channel in image),
        intensities=tuple(
            tuple(np.quantile(sample_values(channel[box]), _INTENSITY_QUANTILES))
            for box in bounds
            for channel in image
        ),
        class_intensities=tuple(map(tuple, class_intensities)),
    )


def _has_ample_background(labels: np.ndarray) -> bool:
    """Whether any slice with background in it is mostly annotated."""
    background, known = labels == 0, labels > UNKNOWN
    planes = [axes for axes in combinations(range(3), 2) if min(np.take(labels.shape, axes)) > 1]
    return any((background.any(axes) & (known.mean(axes) > 0.5)).any() for axes in planes)


def _contrast_with_other_side(image: np.ndarray, marked: np.ndarray) -> float:
    opposite = marked[::-1] & ~marked
    contrasts = [0.0]
    for channel in image if opposite.any() else ():
        values, mirrored = sample_values(channel), sample_values(channel[::-1])
        body = values[values > values.min()]
        if body.size and body.std() and mirrored.std() and np.corrcoef(values, mirrored)[0, 1] >= _SYMMETRIC:
            contrasts.append(abs(channel[marked].mean() - channel[opposite].mean()) / body.std())
    return float(max(contrasts))


def ct_windows(prints: Sequence[Fingerprint], modality: str | None) -> tuple[CtWindow | None, ...]:
    """`prints` all hold a structure."""
    darkest = np.median([case.darkest for case in prints], axis=0)
    intensities = np.concatenate([case.intensities for case in prints], axis=1)
    of_classes = np.concatenate([case.class_intensities for case in prints], axis=1)
    return tuple(
        _ct_window(values, typical) if modality == "ct" or (modality is None and low < _CT_BELOW) else None
        for low, values, typical in zip(darkest, intensities, of_classes, strict=True)
    )


def _ct_window(values: np.ndarray, of_classes: np.ndarray) -> CtWindow:
    """A small class, such as a calcification, can lie wholly in the tail that is clipped."""
    window = window_around(values, 0.5)
    low, high = min(window.low, of_classes.min()), max(window.high, of_classes.max())
    return window.changed(low=float(low), high=float(high))


def single_piece_classes(prints: Sequence[Fingerprint]) -> tuple[int, ...]:
    shares = _main_shares([case for case in prints if case.complete])
    return tuple(sorted(index for index, found in shares.items() if min(found) >= 1 - _STRAY_SHARE))


def is_compact(prints: Sequence[Fingerprint]) -> bool:
    """Whether each class is shown to lie, typically, nearly all in one piece."""
    # Stacks of paint hide pieces that lie over one another, so complete annotations have the last word.
    shares = _main_shares(prints) | _main_shares([case for case in prints if case.complete])
    return all(found and median(found) >= _COMPACT_SHARE for found in shares.values())


def _main_shares(prints: Sequence[Fingerprint]) -> dict[int, list[float]]:
    shares: dict[int, list[float]] = defaultdict(list)
    for case in prints:
        for index, structure in case.structures.items():
            shares[index] += [] if structure.main_share is None else [structure.main_share]
    return shares


def constant_classes(prints: Sequence[Fingerprint]) -> tuple[int, ...]:
    present = [set(case.structures) for case in prints if case.complete]
    return tuple(sorted(set.intersection(*present))) if present else ()
