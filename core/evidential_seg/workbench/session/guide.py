"""The words that tell a user where they stand and what to do next. They are cheap: ask on any signal."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from evidential_seg.project.annotations import Revision
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.wording import counted, listed

if TYPE_CHECKING:
    from evidential_seg.workbench.session.session import Session

Step = Literal["cases", "annotate", "train", "review", "quality", "export"]
STEPS: tuple[str, ...] = get_args(Step)


@dataclass(frozen=True)
class NextStep:
    step: Step
    text: str


def next_step(session: Session) -> NextStep:
    cases, training, editor = session.cases, session.training, session.editor
    if not cases.names:
        return NextStep("cases", "Open a folder of scans." if not session.project else "Add some scans.")
    if not session.classes.all:
        return NextStep("annotate", "Add a class for each structure that you want.")
    if editor.canvas and editor.status == "draft":
        if editor.canvas.is_correction or editor.canvas.whole:
            return NextStep("annotate", "Mend the mask, then mark the case complete.")
        return NextStep("annotate", "Mark the slice finished or the case complete, so that it counts.")
    if training.is_training or training.is_comparing:
        doing = "Comparing" if training.is_comparing else "Training"
        if training.status and training.status.state == "queued":
            doing = "The job is queued"
        step: Step = "quality" if training.is_comparing else "train"
        return NextStep(step, f"{doing}. You can go on annotating, or close this window.")
    if training.model is None:
        if not cases.with_annotation("partial", "complete"):
            return NextStep("annotate", "Paint a few slices. Cases > Suggested says where to start.")
        return NextStep("train", "Train a model, or annotate more cases first.")
    if waiting := len(session.review.queue):
        return NextStep("review", f"Review the worst of {counted(waiting, 'prediction')}, then train again.")
    if training.is_live:
        return NextStep("review", "The cases are being predicted.")
    if cases.with_annotation("none", "draft", "partial"):
        return NextStep("train", "Some cases have no prediction. Predict them, or train again.")
    if bare := [row.name for row in cases.set_aside() if row.annotation != "complete"]:
        return NextStep("cases", f"Annotate what is set aside for validation: {listed(bare)}.")
    return NextStep("export", "Every case is complete. Export the masks.")


def known_text(session: Session) -> str:
    """What training takes from the open case."""
    editor = session.editor
    if editor.canvas is None:
        return ""
    slices = counted(len(editor.canvas.finished), "finished slice")
    if editor.status == "complete":
        text = "Complete: all that is unpainted is background."
    elif editor.status == "partial":
        text = f"Partial: paint and {slices} count. The rest is unknown."
    elif editor.canvas.is_correction:
        text = f"Correcting a prediction: {slices} will count, until it is complete."
    elif editor.status == "draft":
        text = "Draft: saved, but the latest edits are not trained on yet."
    else:
        text = "Not annotated. What you leave unpainted is unknown, not background."
    if any(row.name == session.scans.name for row in session.cases.set_aside()):
        text += " It is set aside: it scores the models, and no run sees it."
    if editor.uncovered:
        text += f" Not yet checked for {listed([label.name for label in editor.uncovered])}."
    return text


def training_text(session: Session) -> str:
    """What a run that started now would learn from."""
    cases = session.cases
    complete, partial, drafts = (cases.with_annotation(each) for each in ("complete", "partial", "draft"))
    unlabelled = cases.with_annotation("none")
    text = f"{len(complete)} complete, {len(partial)} partial and {len(unlabelled)} unlabelled cases."
    if aside := cases.set_aside():
        text += f" {len(aside)} set aside."
    return f"{text} Drafts are left out: {listed(drafts)}." if drafts else text


def method_text(method: str) -> str:
    return f"{METHODS[method].title}: {METHODS[method].description}"


def job_text(session: Session) -> str:
    """Where the live or last job stands."""
    training = session.training
    if training.status is None:
        return ""
    title = {"train": f"Run {training.run}", "compare": "Comparison"}.get(training.kind, "Updating")
    return f"{title} · {'Stopping' if training.stopping else training.status.describe()}"


def prediction_text(session: Session) -> str:
    record, model = session.prediction.record, session.training.model
    if record is None:
        return "This case has no prediction yet."
    text = f"Estimated Dice {record.estimated_dice:.2f}: the model's own guess, not a measurement."
    if record.preview:
        return f"Preview from a model in training. {text}"
    return f"From another model. {text}" if model and model.id != record.model_id else text


def milestones(history: Sequence[Revision]) -> list[tuple[int, str]]:
    """The number and title of each revision, newest first."""
    return [(each.number, _title(each)) for each in reversed(history)]


def _title(revision: Revision) -> str:
    how = f"restored from {revision.restored_from}" if revision.restored_from else revision.origin.kind
    when = time.strftime("%d %b %H:%M:%S", time.localtime(revision.time))
    return f"{revision.number}: {revision.status}, {how}, {when}"
