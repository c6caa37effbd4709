"""Scoring each run's model on the validation cases that it never saw."""

from evidential_seg.engine import ranks
from evidential_seg.engine.predictor import Predictor
from evidential_seg.project.cases import Case
from evidential_seg.project.predictions import MASK
from evidential_seg.project.store import Store
from evidential_seg.review.summary import Scores, scores_of
from evidential_seg.review.validation import RunValidation, true_masks
from evidential_seg.specs.classes import RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice, Predicted, Predicting
from evidential_seg.volumes.volume import Volume
from evidential_seg.worker.arrays import predict, read_image
from evidential_seg.worker.context import Context


def score_runs(context: Context, device: str, *, announce: bool = False) -> bool:
    """Newest first. Returns False if stopped. `announce` counts the cases as the job's predictions."""
    if not ranks.leads():
        return True
    store = context.store
    truth = true_masks(store)[0]
    models = {run: model for run in reversed(store.runs.all()) if truth and (model := run.metadata())}
    sheets = {run: RunValidation(store, run, model, truth) for run, model in models.items()}
    if announce:
        context.emit(Predicting(total=sum(len(sheet.due) for sheet in sheets.values())))
    for run, sheet in ((run, sheet) for run, sheet in sheets.items() if sheet.due):
        try:
            predictor = Predictor.load(run.model_path, device=device)
        except UserError as error:
            context.emit(Notice(text=f"Run {run.number} was not scored. {error}"))
            continue
        for due in sheet.due:
            if context.should_stop():
                return False
            try:
                mask = store.annotations.load(due.case, due.revision.number)
                sheet.record(due, score(store, predictor, due.case, mask, due.wanted))
            except UserError as error:
                context.report(due.case.name, error)
            if announce:
                context.emit(Predicted(case=due.case.name))
    return True


def score(store: Store, predictor: Predictor, case: Case, truth: Volume, wanted: RegionValues) -> Scores:
    classes = store.classes.updated(predictor.metadata.classes)
    result = predict(predictor, case, read_image(case), classes, maps=False)
    return scores_of(result.masks[MASK], truth, wanted)
