"""The lines of a job's event log."""

import time
from typing import Literal

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.problems import Problem


class Timed(Spec):
    time: float = Field(default_factory=time.time)


class Planned(Timed):
    """The plan in plain words."""

    kind: Literal["planned"] = "planned"
    lines: tuple[str, ...]


class Progress(Timed):
    """`losses` are means since the last such event."""

    kind: Literal["progress"] = "progress"
    step: int
    fraction: float
    seconds_left: float
    losses: dict[str, float]


class Notice(Timed):
    """Something that the user should know. The job goes on."""

    kind: Literal["notice"] = "notice"
    text: str
    case: str | None = None


class ModelSaved(Timed):
    """The run's model file is usable, and its checkpoint can be resumed."""

    kind: Literal["model_saved"] = "model_saved"
    step: int


TrainingEvent = Planned | Progress | Notice | ModelSaved


class Started(Timed):
    """The user asked for the job, or to resume it."""

    kind: Literal["started"] = "started"


class Queued(Timed):
    """The job waits for its machines: at the start, or after it had to give them up."""

    kind: Literal["queued"] = "queued"
    waiting_for: str


class Dequeued(Timed):
    """The job has its machines. The request's minutes count from here."""

    kind: Literal["dequeued"] = "dequeued"


class Trained(Timed):
    """Training reached its planned end."""

    kind: Literal["trained"] = "trained"


class Previewed(Timed):
    """The focus case has a new prediction from the model so far."""

    kind: Literal["previewed"] = "previewed"
    case: str


class Predicting(Timed):
    """`total` cases follow, each as a `Predicted` or a `CaseFailed`."""

    kind: Literal["predicting"] = "predicting"
    total: int


class Predicted(Timed):
    kind: Literal["predicted"] = "predicted"
    case: str


class CaseFailed(Timed):
    """A case is left out. The others go on."""

    kind: Literal["case_failed"] = "case_failed"
    problem: Problem


class Ended(Timed):
    """A log that lacks this line belongs to a job that still runs, or was killed."""

    kind: Literal["ended"] = "ended"
    outcome: Literal["finished", "stopped", "failed"]
    cause: str = ""
    remedy: str = ""


Event = (
    TrainingEvent
    | Started
    | Queued
    | Dequeued
    | Trained
    | Previewed
    | Predicting
    | Predicted
    | CaseFailed
    | Ended
)
