"""The size and resolution of a cohort's typical case."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evidential_seg.engine.planning.cohort import Cohort
from evidential_seg.engine.preparation import slices_first, thick_axis
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.request import PlanOverrides


@dataclass(frozen=True)
class Geometry:
    """In millimetres along the plan's axes, from the annotated cases."""

    slice_axis: int
    spacing: np.ndarray
    chosen_spacing: np.ndarray | None
    scan: np.ndarray
    structures: np.ndarray
    """All of them together."""
    class_side: float
    """Of a cube, or in 2-D a square, as large as the median class."""
    has_sideways_axis: bool
    """False for sagittal slices, whose first axis runs from back to front."""

    @property
    def dimensions(self) -> int:
        return len(self.spacing)

    @classmethod
    def of(cls, cohort: Cohort, overrides: PlanOverrides) -> "Geometry":
        cases = [case for case, _ in cohort.labelled]
        thick = [axis for case in cases if (axis := thick_axis(case.shape, case.spacing)) is not None]
        if overrides.dimensions == 3 and all(min(case.shape) == 1 for case in cases):
            raise UserError(
                "These are 2-D images, so they cannot be trained in 3-D.", "Leave out the override."
            )
        flat = overrides.dimensions == 2 if overrides.dimensions else 2 * len(thick) > len(cases)
        slice_axis = int(np.bincount(thick or [2]).argmax())
        axes = [
            slices_first(case.shape, case.spacing, slice_axis)[1:] if flat else (0, 1, 2) for case in cases
        ]
        spacings = np.take_along_axis(np.array([case.spacing for case in cases]), np.array(axes), 1)
        shapes = np.take_along_axis(np.array([case.shape for case in cases]), np.array(axes), 1)
        extents = [
            np.take(each.extent, kept) for each, kept in zip(cohort.prints, axes, strict=True) if each.extent
        ]
        chosen = overrides.spacing
        return cls(
            slice_axis,
            spacing=np.median(spacings, axis=0),
            chosen_spacing=None if chosen is None else np.array(chosen[:1] * 2 if flat else chosen),
            scan=np.median(spacings * shapes, axis=0),
            structures=np.percentile(extents, 75, axis=0),
            class_side=_class_side(cohort, axes, spacings),
            has_sideways_axis=all(kept[0] == 0 for kept in axes),
        )


def _class_side(cohort: Cohort, axes: list[tuple[int, ...]], spacings: np.ndarray) -> float:
    sides = defaultdict(list)
    for measured, kept, spacing in zip(cohort.prints, axes, spacings, strict=True):
        for index, structure in measured.structures.items():
            slices = np.delete(structure.box_shape, kept).prod()
            sides[index].append((structure.voxels / slices * spacing.prod()) ** (1 / len(kept)))
    return float(np.median([np.median(each) for each in sides.values()]))
