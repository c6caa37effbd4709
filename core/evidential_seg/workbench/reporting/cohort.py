"""What the report says of the cases. No scan is opened for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evidential_seg.review.best_masks import PARTLY_ANNOTATED, PREDICTED, BestMask
from evidential_seg.review.measurements import known_voxels, structures
from evidential_seg.review.queue import worst_first
from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.tracking import Track
from evidential_seg.volumes.grid import Grid
from evidential_seg.workbench.overview import CaseState, Overview
from evidential_seg.workbench.project import Project

NO_MASK = "no mask"
_REGION_COLOUR = "#5b6675"


@dataclass(frozen=True)
class Row:
    case: CaseState
    state: str
    """That of its best mask, or `NO_MASK`."""
    volumes: dict[str, float]
    """By class and region, in the survey's unit. Those that are not known are left out."""

    @property
    def is_complete(self) -> bool:
        return self.state not in (PREDICTED, PARTLY_ANNOTATED, NO_MASK)


@dataclass(frozen=True)
class Sizes:
    """The volumes of one class or region. A person has checked the first, and nobody the second."""

    name: str
    complete: list[float]
    predicted: list[float]

    def quartiles(self) -> list[tuple[int, np.ndarray | None]]:
        """The number of cases and the three quartiles, of each kind."""
        kinds = (self.complete, self.predicted)
        return [(len(each), np.percentile(each, (25, 50, 75)) if each else None) for each in kinds]


@dataclass(frozen=True)
class Survey:
    overview: Overview
    grids: list[Grid]
    patients: int
    rows: list[Row]
    in_mm: bool
    """If no scan states its voxel size, volumes are in voxels."""
    notices: list[Notice]
    problems: list[Problem]

    @classmethod
    def of(cls, project: Project, track: Track) -> Self:
        overview, cases = project.status(), project.cases.all()
        measured, by_name = structures(overview.classes, overview.regions), {c.name: c for c in cases}
        in_mm = any(case.grid.has_geometry for case in cases)
        rows = []
        problems: list[Problem] = []
        notices = [Notice(case=case.name, text=text) for case in cases for text in case.notices]
        for state in track([each for each in overview.cases if each.name in by_name], "Measuring"):
            case, best, volumes = by_name[state.name], None, {}
            with noting_failure(case.name, problems):
                best, voxel = BestMask.of(project, case), case.grid.voxel_ml if in_mm else 1
                notices += [Notice(case=case.name, text=text) for text in best.remarks()] if best else []
                if best and voxel:
                    counts = known_voxels(best.voxels(), measured, best.covers)
                    volumes = {name: count * voxel for name, count in counts.items()}
            rows.append(Row(state, best.state if best else NO_MASK, volumes))
        grids = [case.grid for case in cases]
        return cls(overview, grids, len(project.patients()), rows, in_mm, notices, problems)

    @property
    def colours(self) -> dict[str, str]:
        """Of the classes, then the regions."""
        classes = {label.name: label.colour for label in self.overview.classes}
        return classes | dict.fromkeys(self.overview.regions, _REGION_COLOUR)

    def states(self) -> dict[str, int]:
        return dict(Counter(row.state for row in self.rows).most_common())

    def unchecked(self) -> list[str]:
        """The predicted cases without a complete annotation, the most doubtful first."""
        cases = (row.case for row in self.rows if not row.is_complete)
        return worst_first(
            {each.name: each.estimated_dice for each in cases if each.estimated_dice is not None}
        )

    def sizes(self) -> list[Sizes]:
        def of(name: str, complete: bool) -> list[float]:
            return [
                row.volumes[name] for row in self.rows if name in row.volumes and row.is_complete == complete
            ]

        every = (Sizes(name, of(name, True), of(name, False)) for name in self.colours)
        return [each for each in every if each.complete or each.predicted]

    def shapes(self) -> str:
        return _ranges([grid.shape for grid in self.grids], ".0f")

    def spacings(self) -> str:
        """Empty if no scan states its voxel size."""
        return _ranges([grid.spacing for grid in self.grids if grid.has_geometry], ".3g")


def _ranges(triples: Sequence[Sequence[float]], style: str) -> str:
    """The least and the most along each of the files' axes."""
    ends = (
        dict.fromkeys(format(end(axis), style) for end in (min, max)) for axis in zip(*triples, strict=True)
    )
    return " \N{MULTIPLICATION SIGN} ".join("\N{EN DASH}".join(each) for each in ends)
