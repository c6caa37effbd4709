"""Starting a comparison: the contenders, what they train on and what they are scored on."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.launch import Interpreter, start
from evidential_seg.project.comparisons import ComparisonFolder, HeldOut, Holdout
from evidential_seg.project.intake import inspect_cases
from evidential_seg.project.runs import next_folder
from evidential_seg.project.store import Store
from evidential_seg.review.summary import keyed
from evidential_seg.review.validation import true_masks
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import CaseFailed, Event, Notice
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import locked, write_record
from evidential_seg.specs.request import TrainRequest
from evidential_seg.specs.tasks import LABELLED_ONLY, CompareTask, Contender, TrainTask
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.discovery import find_cases
from evidential_seg.volumes.labels import check_values
from evidential_seg.volumes.masks import read_mask
from evidential_seg.workbench.predicting import nothing_usable
from evidential_seg.workbench.training import make_way, parse_request, snapshot


def start_comparison(
    store: Store,
    methods: Iterable[str],
    options: Mapping[str, Any],
    tests: tuple[Path | None, Path | None, Answers],
    interpreter: Interpreter,
) -> Job:
    """Goes on with an earlier one that has the same annotations and settings, whatever its methods."""
    if interpreter.gpus * interpreter.nodes > 1:
        raise UserError("A comparison runs on one GPU.", "Ask for one GPU on one machine.")
    contenders = _contenders(store, methods, options)
    request = parse_request({**options, "method": contenders[0].method, "from_scratch": True})
    store.cases.refresh()
    remarks: list[Event] = [*store.validation.settle()]
    if tests[0] is None and tests[1] is None:
        holdout, leaks = _validation_cases(store, remarks), set()
    else:
        holdout = _test_cases(store, *tests, remarks)
        leaks = _same_patients(store, holdout) - store.validation.names()
        text = "It is left out of training, since it or its patient is among the test cases."
        remarks += [Notice(case=name, text=text) for name in sorted(leaks)]
    with locked(store.runs.folder):
        training, left_out = _snapshot_without(store, request, leaks)
        make_way(store)
        folder = _earlier(store, training) or ComparisonFolder(next_folder(store.comparisons.folder))
        write_record(folder.holdout_path, holdout)
        task = CompareTask(training=training, contenders=contenders)
        return start(folder.path, task, interpreter, remarks=[*remarks, *left_out])


def _contenders(store: Store, methods: Iterable[str], options: Mapping[str, Any]) -> tuple[Contender, ...]:
    if fixed := options.keys() & {"method", "labelled_only", "from_scratch", "without"}:
        raise TypeError(f"a comparison does not take: {', '.join(sorted(fixed))}")
    names = [name.strip().lower() for name in methods]
    if not names:
        run = store.runs.current()
        task = run.task() if run else None
        method = (task.request if task else TrainRequest()).method
        if parse_request({"method": method}).labelled_only:
            method = TrainRequest().method
        names = [method + LABELLED_ONLY, method]
    contenders = tuple(
        Contender(method=name.removesuffix(LABELLED_ONLY), labelled_only=name.endswith(LABELLED_ONLY))
        for name in dict.fromkeys(names)
    )
    for each in contenders:  # A mistake in the last must not wait for the others to train.
        parse_request({**options, **dict(each)})
    return contenders


def _snapshot_without(
    store: Store, request: TrainRequest, leaks: Collection[str]
) -> tuple[TrainTask, list[Event]]:
    task, remarks = snapshot(store, request, predict=False)
    revisions = {name: number for name, number in task.revisions.items() if name not in leaks}
    if not revisions:
        raise UserError(
            "Each annotated case is among the test cases too, by its contents, name or patient.",
            "Give test scans of other patients. If they only share their names, rename them.",
        )
    cases = tuple(name for name in task.cases if name not in leaks)
    neutral = request.model_copy(update={"method": TrainRequest().method, "labelled_only": False})
    return task.model_copy(update={"cases": cases, "revisions": revisions, "request": neutral}), remarks


def _earlier(store: Store, training: TrainTask) -> ComparisonFolder | None:
    def essentials(task: TrainTask) -> tuple[object, ...]:
        classes = [(label.value, label.keep_all_pieces) for label in task.classes]
        return task.request, task.cases, task.revisions, classes

    for folder in reversed(store.comparisons.all()):
        with suppress(UserError):
            if essentials(folder.task().training) == essentials(training):
                return folder
    return None


def _validation_cases(store: Store, remarks: list[Event]) -> Holdout:
    truth, unusable = true_masks(store)
    if not truth:
        cause = " ".join(f"{name}: {why}" for name, why in [*unusable.items()][:1]) or "No case is set aside."
        raise UserError(
            f"There is nothing to score the methods on. {cause}",
            "Set annotated cases aside (`evseg validation`, or Quality in a panel), or give test folders.",
        )
    remarks += [Notice(case=name, text=f"It is not scored. {why}") for name, why in unusable.items()]
    regions = store.regions.all()
    cases = (
        HeldOut(case=store.cases.get(name), wanted=keyed(revision.covers, regions), revision=revision.number)
        for name, revision in truth.items()
    )
    patients = (patient.cases for patient in store.validation.patients())
    return Holdout(kind="validation", cases=tuple(cases), patients=tuple(patients))


def _test_cases(
    store: Store, images: Path | None, labels: Path | None, answers: Answers, remarks: list[Event]
) -> Holdout:
    """Each mask is read now, so that a bad one is named before the training and not after."""
    if images is None:
        raise UserError("The test masks have no scans.", "Give --test-images too.")
    found = find_cases(images, labels, answers)
    masks = {each.name: each.mask for each in found.cases if each.mask}
    cases, problems = inspect_cases([c for c in found.cases if c.mask], store.cases.channels())
    problems += found.problems
    names = {label.value: label.name for label in store.classes.all()}
    held = []
    for case in cases:
        mask = masks[case.name]
        try:
            check_values(read_mask(mask, case.grid, names).volume.array, {0, *names}, mask[0])
        except UserError as error:
            problems.append(Problem.of(case.name, error))
            continue
        wanted, stamp = keyed(names, store.regions.all()), "".join(each.fingerprint() for each in mask)
        held.append(HeldOut(case=case, wanted=wanted, mask=mask, mask_fingerprint=stamp))
    if not held and found.cases and not problems:
        raise UserError(f"No scan in {images} has a mask.", "Name their masks with --test-labels.")
    if not held:
        raise nothing_usable(images, problems)
    remarks += [CaseFailed(problem=problem) for problem in problems]
    remarks += [
        Notice(case=c.name, text="It has no true mask and is not scored.") for c in found.cases if not c.mask
    ]
    patients = (patient.cases for patient in store.grouping.among([each.case for each in held]))
    return Holdout(kind="test", cases=tuple(held), patients=tuple(patients))


def _same_patients(store: Store, holdout: Holdout) -> set[str]:
    """The project's cases that are test cases too, by name or contents, and their patients' other cases."""
    ours, tests = store.cases.all(), [each.case for each in holdout.cases]
    our_names, test_names = ({case.name.casefold() for case in cases} for cases in (ours, tests))
    sizes = {case.size for case in ours} & {case.size for case in tests}
    digests = {store.cases.digest(case) for case in tests if case.size in sizes}
    test_names |= {c.name.casefold() for c in ours if c.size in sizes and store.cases.digest(c) in digests}
    together = store.grouping.among([*ours, *(c for c in tests if c.name.casefold() not in our_names)])
    return {
        name
        for patient in together
        if any(name.casefold() in test_names for name in patient.cases)
        for name in patient.cases
        if name.casefold() in our_names
    }
