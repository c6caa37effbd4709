"""The lines of a job's event log."""

import time
from typing import Literal

from pydantic import Field

from evidential_seg.specs.base import Spec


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
