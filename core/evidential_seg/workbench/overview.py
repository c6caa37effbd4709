"""The state of a whole project, read without opening any scan."""

from pathlib import Path
from typing import Literal

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.status import JobStatus
from evidential_seg.project.annotations import OUTDATED_REMEDY, Status, outdated_problem
from evidential_seg.project.cases import Case
from evidential_seg.project.relinking import MISSING_REMEDY, missing_problem
from evidential_seg.project.runs import Run
from evidential_seg.project.store import Store
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.workbench.training import live_job


class CaseState(Spec):
    name: str
    annotation: Status | Literal["none"] = "none"
    revision: int = 0
    predicted_by: str | None = None
    """A model's id."""
    estimated_dice: float | None = None
    """The model's own guess, which no mask has checked."""
    validation: bool = False
    """It is set aside, and no run sees it."""
    problems: tuple[Problem, ...] = ()


class RunState(JobStatus):
    number: int
    model: Path | None
    model_id: str | None
    current: bool
    """Its model predicts, and training continues from it."""


class Overview(Spec):
    path: Path
    channels: tuple[str, ...]
    classes: tuple[LabelClass, ...]
    regions: RegionValues
    cases: tuple[CaseState, ...]
    problems: tuple[Problem, ...]
    """Those of the cases, of files that could not be taken in, and of the last run."""
    runs: tuple[RunState, ...]
    live: JobStatus | None


def overview(store: Store) -> Overview:
    cases = tuple(case_state(store, case) for case in store.cases.all())
    current = store.runs.current()
    runs = tuple(_run_state(run, current) for run in store.runs.all())
    problems = [*store.cases.problems(), *(problem for case in cases for problem in case.problems)]
    # The cases say whether these two still hold.
    names, rechecked = {case.name for case in cases}, (MISSING_REMEDY, OUTDATED_REMEDY)
    earlier = runs[-1].problems if runs else ()
    problems += [problem for problem in earlier if problem.case in names and problem.remedy not in rechecked]
    job = live_job(store)
    return Overview(
        path=store.root,
        channels=store.cases.channels(),
        classes=store.classes.all(),
        regions=store.regions.all(),
        cases=cases,
        problems=tuple(dict.fromkeys(problems)),
        runs=runs,
        live=job.status() if job else None,
    )


def case_state(store: Store, case: Case) -> CaseState:
    problems = [] if case.current_fingerprint() else [missing_problem(case)]
    try:
        revision = store.annotations.latest(case)
        if revision and store.annotations.is_outdated(case):
            problems.append(outdated_problem(case))
    except UserError as error:
        revision = None
        problems.append(Problem.of(case.name, error))
    prediction = store.predictions.get(case)
    return CaseState(
        name=case.name,
        annotation=revision.status if revision else "none",
        revision=revision.number if revision else 0,
        predicted_by=prediction.model_id if prediction else None,
        estimated_dice=prediction.estimated_dice if prediction else None,
        validation=case.name in store.validation.names(),
        problems=tuple(problems),
    )


def _run_state(run: Run, current: Run | None) -> RunState:
    model = run.metadata()
    return RunState(
        **dict(Job(run.folder).status()),
        number=run.number,
        model=run.model_path if model else None,
        model_id=model.id if model else None,
        current=run == current,
    )
