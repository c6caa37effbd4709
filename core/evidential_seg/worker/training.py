"""Training on a run's snapshot of the project."""

import time
from functools import partial

import numpy as np

from evidential_seg.engine import job as engine
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.jobs.status import JobStatus
from evidential_seg.project.cases import Case
from evidential_seg.project.runs import Run
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Previewed, Trained
from evidential_seg.specs.limits import check_plan
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.records import digest_of, read_record
from evidential_seg.specs.tasks import TrainTask
from evidential_seg.volumes.memory_order import in_c_order
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.worker.arrays import predict, read_image, to_indices
from evidential_seg.worker.context import Context
from evidential_seg.worker.predicting import refresh_project
from evidential_seg.worker.validating import score_runs


def run(context: Context, task: TrainTask) -> bool:
    """Returns False if stopped. A run that was cut short while predicting goes on from there."""
    status, this = context.job.status(), Run(context.job.folder)
    if not status.trained:
        hooks = engine.Hooks(context.emit, context.should_stop, on_saved=partial(_preview, context))
        if _saved_its_last_step(this, status):
            this.checkpoint_path.unlink(missing_ok=True)
        elif not train(training_job(context, task, this, status.started_at or time.time()), hooks):
            return False
        context.emit(Trained())
    device = task.request.device
    return (not task.predict or refresh_project(context, device)) and score_runs(context, device)


def _saved_its_last_step(this: Run, status: JobStatus) -> bool:
    """A run killed just then has no checkpoint, and would start over on top of its finished model."""
    if status.fraction < 1 or not this.model_path.exists():
        return False
    return read_model_metadata(this.model_path).steps == status.step


def training_job(context: Context, task: TrainTask, this: Run, started_at: float) -> engine.TrainingJob:
    store = context.store
    if plan := read_record(this.plan_path, Plan):
        check_plan(plan, len(store.cases.channels()), len(task.classes), this.plan_path)
    aside = store.validation.names()  # Cases may have been set aside or removed since the snapshot.
    present = {case.name: case for case in store.cases.all() if case.name not in aside}
    return engine.TrainingJob(
        request=task.request,
        cases=[_engine_case(context, task, present[name]) for name in task.cases if name in present],
        classes=task.classes,
        channels=store.cases.channels(),
        cache_dir=store.root / "cache" / "engine",
        plan_path=this.plan_path,
        checkpoint_path=this.checkpoint_path,
        model_path=this.model_path,
        started_at=started_at,
        previous_model=None if task.previous_run is None else store.runs.get(task.previous_run).model_path,
    )


def _engine_case(context: Context, task: TrainTask, case: Case) -> engine.Case:
    def load() -> np.ndarray:
        try:
            return read_image(case)
        except UserError as error:
            context.report(case.name, error)
            raise

    orientation = Orientation.of(case.grid)
    return engine.Case(
        name=case.name,
        key=case.current_fingerprint() or "missing",
        shape=orientation.shape,
        spacing=orientation.spacing,
        load=load,
        labels=_labels(context, task, case) if case.name in task.revisions else None,
    )


def _labels(context: Context, task: TrainTask, case: Case) -> engine.Labels | None:
    annotations = context.store.annotations
    revision = annotations.revision(case, task.revisions[case.name])
    path = annotations.path(case, revision.number)
    changed = context.store.cases.changed_since(case, revision.image)
    if changed or not path.exists() or not revision.grid.matches(case.grid):
        cause = f"Its annotation {path} is missing, or its image has changed since."
        context.report(case.name, UserError(cause, "Import or draw it again."))
        return None

    def load() -> np.ndarray:
        values = annotations.load(case, revision.number).array
        return to_indices(in_c_order(Orientation.of(case.grid).apply(values)), task.classes)

    return engine.Labels(
        key="-".join([digest_of([path]), *(str(label.value) for label in task.classes)]),
        load=load,
        uncovered=frozenset(
            i for i, label in enumerate(task.classes, 1) if label.value not in revision.covers
        ),
    )


def _preview(context: Context, predictor: Predictor) -> None:
    store = context.store
    name = store.focus
    if name is None or context.should_stop():
        return
    try:
        case = store.cases.get(name)
        result = predict(
            predictor, case, read_image(case), store.classes.updated(predictor.metadata.classes), maps=True
        )
        store.predictions.save(case, result.findings, result.masks, result.maps, preview=True)
        context.emit(Previewed(case=case.name))
    except UserError as error:
        context.report(name, error)
