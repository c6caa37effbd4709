"""The state of a whole project, read without opening any scan."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.status import JobStatus
from evidential_seg.project.annotations import OUTDATED_REMEDY, Status, outdated_problem
from evidential_seg.project.cases import Case
from evidential_seg.project.relinking import MISSING_REMEDY, missing_problem
from evidential_seg.project.store import Store
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import read_model_metadata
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
    problems: tuple[Problem, ...] = ()


class RunState(JobStatus):
    number: int
    model: Path | None
    model_id: str | None


class Overview(Spec):
    path: Path
    channels: tuple[str, ...]
    classes: tuple[LabelClass, ...]
    cases: tuple[CaseState, ...]
    problems: tuple[Problem, ...]
    """Those of the cases, of files that could not be taken in, and of the last run."""
    runs: tuple[RunState, ...]
    live: JobStatus | None


def overview(store: Store) -> Overview:
    cases = tuple(case_state(store, case) for case in store.cases.all())
    runs = tuple(_run_state(store, run.number) for run in store.runs.all())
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
        problems=tuple(problems),
    )


def _run_state(store: Store, number: int) -> RunState:
    run, model_id = store.runs.get(number), None
    with suppress(UserError):
        model_id = read_model_metadata(run.model_path).id
    status = Job(run.folder).status()
    return RunState(
        **dict(status), number=number, model=run.model_path if model_id else None, model_id=model_id
    )
