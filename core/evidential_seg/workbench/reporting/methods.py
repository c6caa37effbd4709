"""A paragraph for a paper's methods section, with its references and the versions in use."""

import platform
from dataclasses import dataclass

from evidential_seg.project.runs import Run
from evidential_seg.project.store import Store
from evidential_seg.review.validation import History, RunScores
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.model import ModelMetadata
from evidential_seg.specs.version import VERSION, installed_version
from evidential_seg.specs.wording import counted
from evidential_seg.workbench.reporting.cohort import Survey
from evidential_seg.workbench.reporting.papers import PAPERS

_LIBRARIES = ("torch", "NumPy", "SciPy", "SimpleITK", "nibabel", "pydicom")
_ORIGINS = {
    "painted": "drawn in a viewer",
    "imported": "imported",
    "accepted": "predicted and accepted unchanged",
    "corrected": "predicted and corrected",
    "partly annotated": "predicted and partly annotated",
    "predicted": "predicted and not reviewed",
}


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]
    versions: str
    """Of this Python, which need not be the one that trained."""


def describe(store: Store, survey: Survey, history: History) -> Methods:
    current = history.current
    run = store.runs.get(current.run) if current else None
    model = run.metadata() if run else None
    cohort = f"{counted(len(survey.rows), 'scan')} of {counted(survey.patients, 'patient')}"
    sentences = [
        f"The cohort of {cohort} was processed with Evidential Seg {model.release if model else VERSION}."
    ]
    references: list[str] = []
    if current and run and model:
        method, references = _method(model)
        sentences += [method, *_training(run, model, current), *_pieces(store, model), _quality(current)]
        sentences += _caveats(survey, model, history)
    states = survey.states()
    if origins := [f"{states[state]:,} {words}" for state, words in _ORIGINS.items() if state in states]:
        sentences.append(f"The final masks were: {'; '.join(origins)}.")
        sentences += ["Volumes were measured by counting voxels on each scan's own grid."]
    return Methods(" ".join(sentences), references, _versions())


def _method(model: ModelMetadata) -> tuple[str, list[str]]:
    plan, spec = model.plan, METHODS.get(model.plan.method)
    title = spec.title if spec else plan.method
    if plan.method in PAPERS:
        text, references = f"The model was {title} [1]", [PAPERS[plan.method]]
    elif spec and not spec.uses_unlabelled:
        text, references = "The model was one supervised network", []
    else:
        text, references = f"The model was this program's implementation of {title} [cite its paper]", []
    if plan.recipe == "auto":
        text += ", with a network, losses and schedule adapted for short training (the auto recipe)"
    else:
        text += ", with the network and optimiser of the program's paper recipe"
    without = f", leaving out {', '.join(plan.without)}" if plan.without else ""
    return f"{text}{without}.", references


def _training(run: Run, model: ModelMetadata, current: RunScores) -> list[str]:
    plan, task = model.plan, run.task()
    unlabelled = f" and {model.unlabelled_cases:,} unlabelled" if model.unlabelled_cases else ""
    seed = f" (seed {task.request.seed})" if task else ""
    start = (
        "continuing from the model of an earlier round" if current.continued_from else "from random weights"
    )
    patch = " \N{MULTIPLICATION SIGN} ".join(map(str, plan.patch))
    plural = "s" * ((model.unlabelled_cases or model.labelled_cases) != 1)
    library = f" with PyTorch {model.torch}" if model.torch else ""
    return [
        f"It was trained{library} for {counted(model.steps, 'step')}{seed}, {start}, "
        f"on {model.labelled_cases:,} annotated{unlabelled} scan{plural}, "
        f"in {plan.dimensions}-D, with batches of {plan.batch} patches of {patch} voxels."
    ]


def _pieces(store: Store, model: ModelMetadata) -> list[str]:
    classes = store.classes.updated(model.classes)
    single = (classes[index - 1] for index in model.plan.single_piece_classes)
    cut = ", ".join(label.name for label in single if not label.keep_all_pieces)
    return [f"Predictions of {cut} were cut to their largest connected piece."] if cut else []


def _quality(current: RunScores) -> str:
    if current.scores is None:
        return "Its accuracy was not measured on held-out scans."
    overall = current.scores.overall
    return (
        f"On {counted(overall.cases, 'scan')} of patients who were held out from training, "
        f"its mean Dice over the classes was {overall.dice:.3f}."
    )


def _caveats(survey: Survey, model: ModelMetadata, history: History) -> list[str]:
    caveats = []
    if history.corrected and history.current and history.current.scores:
        caveats.append(
            f"Of the held-out masks, {len(history.corrected)} began as a prediction, which favours the model."
        )
    if stale := sum(
        not row.is_complete and row.case.predicted_by not in (model.id, None) for row in survey.rows
    ):
        caveats.append(f"Another model than this one predicted {counted(stale, 'scan')}.")
    return caveats


def _versions() -> str:
    libraries = [f"{name} {version}" for name in _LIBRARIES if (version := installed_version(name))]
    return ", ".join([f"Evidential Seg {VERSION}", f"Python {platform.python_version()}", *libraries])
