"""Starting the jobs that write into a project, one at a time."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.launch import Interpreter, start
from evidential_seg.project.annotations import outdated_problem
from evidential_seg.project.links import refuse_links
from evidential_seg.project.relinking import missing_problem
from evidential_seg.project.runs import next_folder, numbered_folders
from evidential_seg.project.store import Store
from evidential_seg.specs.atomic import remove_leftovers
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import CaseFailed, Event, Notice, Started
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import first_complaint, locked
from evidential_seg.specs.request import PlanOverrides, TrainRequest
from evidential_seg.specs.tasks import RefreshTask, TrainTask

_REFRESHES = "jobs"


def parse_request(options: Mapping[str, Any]) -> TrainRequest:
    """Takes the fields of `PlanOverrides` beside those of `TrainRequest`."""
    if unknown := options.keys() - TrainRequest.model_fields.keys() - PlanOverrides.model_fields.keys():
        raise TypeError(f"unknown training options: {', '.join(sorted(unknown))}")
    try:
        request = TrainRequest.model_validate({"overrides": options, **options})
    except ValidationError as error:
        raise UserError(
            f"Training cannot start ({first_complaint(error)}).", "Correct that setting."
        ) from error
    if request.minutes == float("inf"):
        raise UserError("Training cannot go on for ever.", "Give a number of minutes.")
    method_spec(request.method)
    return request


def live_job(store: Store) -> Job | None:
    folders = [*numbered_folders(store.runs.folder)[-1:], *numbered_folders(store.root / _REFRESHES)[-1:]]
    folders += [each.path for each in store.comparisons.all()[-1:]]
    return next((job for job in map(Job, folders) if job.status().is_live), None)


def start_run(store: Store, request: TrainRequest, interpreter: Interpreter, *, predict: bool) -> Job:
    started = Started()
    store.cases.refresh()
    set_aside = store.validation.settle()
    with locked(store.runs.folder):
        task, remarks = snapshot(store, request, predict)
        remarks += [*set_aside, *_spoilt_validation(store, task)]
        make_way(store)
        return start(next_folder(store.runs.folder), task, interpreter, started=started, remarks=remarks)


def resume_run(store: Store, interpreter: Interpreter) -> Job:
    store.cases.refresh()
    with locked(store.runs.folder):
        job = next((Job(run.folder) for run in reversed(store.runs.all())), None)
        if job is None or job.status().state == "finished" or job.task.kind != "train":
            raise UserError("There is no unfinished run to resume.", "Start a new one.")
        if job.status().is_live:
            raise _busy(job)
        make_way(store)
        store.runs.revive(int(job.folder.name))
        return start(job.folder, job.task, interpreter)


def start_refresh(store: Store, device: str, interpreter: Interpreter, *, predict: bool = True) -> Job:
    """Without `predict` it only scores the runs, unless it takes over from a job that was predicting."""
    with locked(store.runs.folder):
        store.runs.current_model_path()  # Refuses if there is none.
        task = RefreshTask(device=device, predict=predict or live_job(store) is not None)
        make_way(store)
        return start(next_folder(store.root / _REFRESHES), task, interpreter)


def go_back(store: Store, run: int) -> None:
    with locked(store.runs.folder):
        store.runs.require_model(run)
        make_way(store)
        store.runs.choose(run)


def make_way(store: Store) -> None:
    """A job that only predicts gives way, since the new one takes that work over. Training does not."""
    for folder in (
        store.runs.folder,
        store.comparisons.folder,
        store.root / _REFRESHES,
        store.root / "cache",
    ):
        refuse_links(store.root, folder)
    if job := live_job(store):
        if job.folder.parent == store.comparisons.folder:
            raise UserError("A comparison is still going.", "Wait for it to end, or stop it first.")
        if job.folder.parent == store.runs.folder and not job.status().trained:
            raise _busy(job)
        job.stop()
    remove_leftovers(store.root)


def _busy(job: Job) -> UserError:
    return UserError(f"Run {int(job.folder.name)} is still going.", "Wait for it to end, or stop it first.")


def snapshot(store: Store, request: TrainRequest, predict: bool) -> tuple[TrainTask, list[Event]]:
    """Each case's last revision that is no draft, and a remark on whatever is left out."""
    names, revisions = [], {}
    remarks: list[Event] = []
    aside = store.validation.names()
    for case in (case for case in store.cases.all() if case.name not in aside):
        if case.current_fingerprint() is None:
            remarks.append(CaseFailed(problem=missing_problem(case)))
            continue
        names.append(case.name)
        try:
            revision = store.annotations.for_training(case)
        except UserError as error:
            remarks.append(CaseFailed(problem=Problem.of(case.name, error)))
            continue
        if revision != store.annotations.latest(case):
            remarks.append(Notice(case=case.name, text="Its draft is left out of this run."))
        if revision is not None and store.annotations.is_outdated(case):
            remarks.append(CaseFailed(problem=outdated_problem(case)))
        elif revision is not None:
            revisions[case.name] = revision.number
    if not revisions or not store.classes.all():
        raise _nothing_to_learn(remarks, bool(aside))
    previous = None if request.from_scratch else store.runs.current()
    task = TrainTask(
        request=request,
        classes=store.classes.all(),
        cases=tuple(names),
        revisions=revisions,
        previous_run=previous.number if previous else None,
        predict=predict,
    )
    return task, remarks


def _spoilt_validation(store: Store, task: TrainTask) -> list[Notice]:
    text = "The last model has seen its patient, so it validates this run only if training starts anew."
    seen = [] if task.previous_run is None else store.validation.seen_by(task.previous_run)
    return [Notice(case=name, text=text) for name in seen]


def _nothing_to_learn(remarks: list[Event], some_aside: bool) -> UserError:
    for remark in remarks:
        if isinstance(remark, CaseFailed):
            first = remark.problem
            return UserError(f"No annotated scan can be used. {first.case}: {first.cause}", first.remedy)
    return UserError(
        f"No case has a structure annotated (drafts{' and validation cases' * some_aside} do not count).",
        "Annotate a case in napari or 3D Slicer, or import masks with `evseg add PROJECT --labels PATH`.",
    )
