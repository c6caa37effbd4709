"""Predicting many cases, into the project or into a folder."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np

from evidential_seg.engine import ranks
from evidential_seg.engine.predictor import Predictor
from evidential_seg.project.cases import CATALOGUE_FILE, Case, Catalogue
from evidential_seg.project.outputs import OutputFolder
from evidential_seg.project.predictions import MASK, write_layer
from evidential_seg.project.store import Store
from evidential_seg.review.measurements import structures, volume_cells, volume_titles
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice, Predicted, Predicting
from evidential_seg.specs.records import read_record
from evidential_seg.specs.tasks import PredictTask
from evidential_seg.worker.arrays import Result, predict, read_image
from evidential_seg.worker.context import Context


def refresh_project(context: Context, device: str) -> bool:
    """Gives each case a prediction from the current model: the focus case first, annotated ones last."""
    store = context.store
    ranks.wait_for_all()  # The leader may still be saving the model.
    predictor = Predictor.load(store.runs.current_model_path(), device=device)
    classes = store.classes.updated(predictor.metadata.classes)
    if ranks.leads():
        store.cases.refresh()
    ranks.wait_for_all()
    stale = [
        case
        for case in store.cases.all()
        if not store.predictions.is_current(case, predictor.metadata.id, classes)
    ]
    return _predict_all(
        context,
        sorted(stale, key=partial(_is_annotated, store)),
        compute=partial(predict, predictor, classes=classes, maps=True),
        save=lambda case, result: store.predictions.save(case, result.findings, result.masks, result.maps),
        focus=lambda: store.focus,
    )


def _is_annotated(store: Store, case: Case) -> bool:
    try:
        return store.annotations.for_training(case) is not None
    except UserError:  # A damaged history is no reason not to predict.
        return True


def write_folder(context: Context, task: PredictTask) -> bool:
    predictor = Predictor.load(task.model, device=task.device)
    catalogue = read_record(context.job.folder / CATALOGUE_FILE, Catalogue) or Catalogue()
    for problem in catalogue.problems:
        context.report(problem.case, UserError(problem.cause, problem.remedy))
    out, rows = OutputFolder(task.out), []
    if ranks.leads():
        out.remove_leftovers()
        out.name_classes({label.value: label.name for label in task.classes}, task.regions)
    measured = structures(task.classes, task.regions)

    def save(case: Case, result: Result) -> None:
        _write_files(context, out, case, result)
        cells = volume_cells(result.findings.voxels, measured, case.grid)
        rows.append([case.name, f"{result.findings.estimated_dice:.4f}", *cells])
        for text in (*case.notices, *_piece_remarks(result)):
            context.emit(Notice(text=text, case=case.name))

    compute = partial(predict, predictor, classes=task.classes, maps=task.maps)
    try:
        return _predict_all(context, catalogue.cases, compute, save)
    finally:
        if rows:
            with context.alone():
                out.update_table(["case", "estimated_dice", *volume_titles(measured)], rows)


def _write_files(context: Context, out: OutputFolder, case: Case, result: Result) -> None:
    for earlier in out.layer_path(case.name, MASK).parent.glob("*"):
        out.remove_if_ours(earlier)  # Maps from another model must not lie beside this one's mask.
    for name, array in {**result.masks, **result.maps}.items():
        target = out.mask_path(case.name) if name == MASK else out.layer_path(case.name, name)
        with ExitStack() as turn, out.writing(target) as path:
            write_layer(path, case, array, is_map=name in result.maps)
            turn.enter_context(context.alone())  # Only for the entry in the folder's ledger.


def _piece_remarks(result: Result) -> list[str]:
    cut = {piece.value for piece in result.findings.removed_pieces}
    return [
        f"A separate piece of {label.name} was removed, since each annotation shows just one."
        for label in result.findings.classes
        if label.value in cut
    ]


def _predict_all(
    context: Context,
    cases: Sequence[Case],
    compute: Callable[[Case, np.ndarray], Result],
    save: Callable[[Case, Result], None],
    focus: Callable[[], str | None] = lambda: None,
) -> bool:
    """One case is read and another written while a third is predicted. Returns False if stopped.

    Each rank takes its share of the leader's cases.
    """

    def finish(case: Case, result: Result) -> None:
        try:
            save(case, result)
            context.emit(Predicted(case=case.name))
        except UserError as error:
            context.report(case.name, error)

    context.emit(Predicting(total=len(cases)))
    own = set(ranks.share(ranks.from_leader([case.name for case in cases])))
    cases = [case for case in cases if case.name in own]
    with ThreadPoolExecutor(2) as pool:
        writing = pool.submit(lambda: None)
        for case, reading in _read_ahead(pool, cases, focus):
            if context.should_stop():
                writing.result()
                return False
            try:
                result = compute(case, reading.result())
            except UserError as error:
                context.report(case.name, error)
                continue
            writing.result()
            writing = pool.submit(finish, case, result)
        writing.result()
    return True


def _read_ahead(
    pool: ThreadPoolExecutor, cases: Sequence[Case], focus: Callable[[], str | None]
) -> Iterator[tuple[Case, Future[np.ndarray]]]:
    pending = {case.name: case for case in cases}
    ahead: dict[str, Future[np.ndarray]] = {}
    while pending:
        wanted = focus()
        case = pending.pop(wanted if wanted in pending else next(iter(pending)))
        reading = ahead.pop(case.name, None) or pool.submit(read_image, case)
        if pending and not ahead:
            following = next(iter(pending.values()))
            ahead[following.name] = pool.submit(read_image, following)
        yield case, reading
