"""Sorting a job's cases into those that teach and those that are learnt from without labels."""

from dataclasses import dataclass, replace

from evidential_seg.engine.job import Case, Hooks, Labels, TrainingJob
from evidential_seg.engine.planning.fingerprint import Fingerprint, fingerprint
from evidential_seg.engine.surroundings import assume_background
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice

_BACKGROUND_ASSUMED = (
    "No slice is finished, so on painted slices, whatever does not adjoin and look like a stroke counts as "
    "background in this run. A finished slice teaches more."
)


@dataclass(frozen=True)
class Cohort:
    labelled: list[tuple[Case, Labels]]
    prints: list[Fingerprint]
    """One for each labelled case."""
    unlabelled: list[Case]
    """With the partly annotated cases, whose unknown voxels count as unlabelled."""

    @property
    def cases(self) -> list[Case]:
        return [case for case, _ in self.labelled] + [case for case in self.unlabelled if case.labels is None]


def left_out(case: Case, error: UserError) -> Notice:
    return Notice(case=case.name, text=f"Left out of training. {error}")


def survey(job: TrainingJob, hooks: Hooks) -> Cohort | None:
    """Reads the annotated cases, and no others. Returns None if stopped."""
    cohort = Cohort([], [], [])
    for case in job.cases:
        incomplete = True
        if case.labels is not None:
            if hooks.should_stop():
                return None
            try:
                measured = fingerprint(case, case.labels, job.cache_dir)
            except UserError as error:
                hooks.emit(left_out(case, error))
                continue
            cohort.labelled.append((case, case.labels))
            cohort.prints.append(measured)
            incomplete = not measured.complete or bool(case.labels.uncovered)
        if incomplete and not job.request.labelled_only:
            cohort.unlabelled.append(case)

    drawn = {index for measured in cohort.prints for index in measured.structures}
    if not drawn:
        raise UserError(
            "No usable annotation marks any structure.", "Annotate at least one case, or add masks."
        )
    if not any(measured.has_ample_background for measured in cohort.prints):
        cohort.labelled[:] = [
            (case, _with_background(case, labels, len(drawn))) for case, labels in cohort.labelled
        ]
        hooks.emit(Notice(text=_BACKGROUND_ASSUMED))
    for index, label in enumerate(job.classes, start=1):
        if index not in drawn:
            hooks.emit(Notice(text=f"No annotation holds the class {label.name!r}, so it cannot be learnt."))
    return cohort


def _with_background(case: Case, labels: Labels, classes: int) -> Labels:
    return replace(
        labels,
        key=f"{labels.key} with background around {classes}",
        load=lambda: assume_background(case.load(), labels.load(), case.spacing, classes),
    )
