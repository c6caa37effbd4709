"""Each run's scores on the cases that are set aside."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from evidential_seg.project.annotations import Revision
from evidential_seg.project.cases import Case
from evidential_seg.project.runs import Run
from evidential_seg.project.store import Store
from evidential_seg.review.summary import Difference, Scores, Summary, difference, keyed, summarise
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import ModelMetadata
from evidential_seg.specs.records import read_record, write_record

_SCORES = "validation.json"


class RunScores(Spec):
    run: int
    current: bool
    method: str
    labelled_only: bool
    continued_from: int | None
    steps: int
    labelled_cases: int
    unlabelled_cases: int
    scores: Summary | None
    seen: tuple[str, ...]
    """Validation cases that do not count, since it or an ancestor saw their patient."""
    against_current: Difference | None


class History(Spec):
    runs: tuple[RunScores, ...]
    """Those that have a model, oldest first."""
    validation: tuple[str, ...]
    unusable: dict[str, str]
    """Why some of the validation cases cannot be scored."""
    corrected: tuple[str, ...]
    """Those whose mask began as a prediction, which favours the model that made it."""
    unscored: bool
    """Some scores are missing or out of date, and are left out."""

    @property
    def current(self) -> RunScores | None:
        return next((run for run in self.runs if run.current), None)


class _Scored(Spec):
    stamp: str
    scores: Scores


class _Sheet(Spec):
    cases: dict[str, _Scored]


@dataclass(frozen=True)
class Due:
    """A case to score one model on."""

    case: Case
    revision: Revision
    wanted: RegionValues
    stamp: str
    """Changes with whatever would change the scores."""


def true_masks(store: Store) -> tuple[dict[str, Revision], dict[str, str]]:
    """The revision to score each validation case against, and why the others have none."""
    aside, usable, unusable = store.validation.names(), {}, {}
    for case in (case for case in store.cases.all() if case.name in aside):
        try:
            revision = store.annotations.for_training(case)
        except UserError as error:
            unusable[case.name] = error.cause
            continue
        if revision is None or revision.status != "complete":
            unusable[case.name] = "It has no complete mask."
        elif revision.origin.kind == "accepted":
            unusable[case.name] = "Its mask is an accepted prediction, which proves nothing."
        elif store.annotations.is_outdated(case):
            unusable[case.name] = "Its image has changed since it was annotated."
        else:
            usable[case.name] = revision
    return usable, unusable


class RunValidation:
    """One run's stored scores, less those that no longer hold."""

    def __init__(self, store: Store, run: Run, model: ModelMetadata, truth: Mapping[str, Revision]) -> None:
        self._path = run.folder / _SCORES
        self.seen = store.validation.seen_by(run.number)
        self._scored: dict[str, _Scored] = {}
        with suppress(UserError):  # They can be worked out again.
            self._scored = (read_record(self._path, _Sheet) or _Sheet(cases={})).cases
        self.scores: dict[str, Scores] = {}
        self.due: list[Due] = []
        classes, regions = store.classes.updated(model.classes), store.regions.all()
        pieces = [label.keep_all_pieces for label in classes]
        for name in sorted(truth.keys() - self.seen):
            revision, scored = truth[name], self._scored.get(name)
            wanted = keyed((label.value for label in classes if label.value in revision.covers), regions)
            stamp = repr((model.id, pieces, revision.number, revision.time))
            if scored and scored.stamp == stamp and wanted.keys() <= scored.scores.keys():
                self.scores[name] = scored.scores
            else:
                self.due.append(Due(store.cases.get(name), revision, wanted, stamp))

    def record(self, due: Due, scores: Scores) -> None:
        self._scored[due.case.name] = _Scored(stamp=due.stamp, scores=scores)
        write_record(self._path, _Sheet(cases=self._scored), durable=False)


def history(store: Store) -> History:
    truth, unusable = true_masks(store)
    models = {run: model for run in store.runs.all() if (model := run.metadata())}
    sheets = {run: RunValidation(store, run, model, truth) for run, model in models.items()}
    current, classes, regions = store.runs.current(), store.classes.all(), store.regions.all()
    reference = sheets[current].scores if current in sheets else {}
    patients = [patient.cases for patient in store.validation.patients()]
    runs = tuple(
        RunScores(
            run=run.number,
            current=run == current,
            method=model.plan.method,
            labelled_only=bool((task := run.task()) and task.request.labelled_only),
            continued_from=run.parent(),
            steps=model.steps,
            labelled_cases=model.labelled_cases,
            unlabelled_cases=model.unlabelled_cases,
            scores=summarise(sheets[run].scores, classes, regions),
            seen=tuple(sheets[run].seen),
            against_current=None if run == current else difference(sheets[run].scores, reference, patients),
        )
        for run, model in models.items()
    )
    return History(
        runs=runs,
        validation=tuple(sorted({*truth, *unusable})),
        unusable=unusable,
        corrected=tuple(name for name, revision in truth.items() if revision.origin.kind == "corrected"),
        unscored=any(sheet.due for sheet in sheets.values()),
    )
