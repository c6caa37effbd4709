"""What a job's process is asked to do."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.specs.request import TrainRequest

LABELLED_ONLY = ":labelled-only"


class TrainTask(Spec):
    """The snapshot that a run trains on. The run's folder lies in its project."""

    kind: Literal["train"] = "train"
    request: TrainRequest
    classes: tuple[LabelClass, ...]
    cases: tuple[str, ...]
    revisions: dict[str, int]
    """The annotation of each labelled case."""
    previous_run: int | None = None
    predict: bool = True
    """Whether the project's cases are predicted afterwards."""


class RefreshTask(Spec):
    """Predicts the project's cases that have no current prediction. The job's folder lies in its project."""

    kind: Literal["refresh"] = "refresh"
    device: str = "auto"
    predict: bool = True
    """If not, it only brings the runs' validation scores up to date."""


class Contender(Spec):
    method: str
    labelled_only: bool = False

    @property
    def name(self) -> str:
        return self.method + LABELLED_ONLY * self.labelled_only


class CompareTask(Spec):
    """Trains each contender on one snapshot. The job's folder, in its project, lists what to score."""

    kind: Literal["compare"] = "compare"
    training: TrainTask
    contenders: tuple[Contender, ...]

    def training_of(self, contender: Contender) -> TrainTask:
        request = TrainRequest.model_validate(self.training.request.model_dump() | dict(contender))
        return self.training.model_copy(update={"request": request})


class PredictTask(Spec):
    """Writes masks to the folder `out`. The scans are in a catalogue in the job's folder."""

    kind: Literal["predict"] = "predict"
    model: Path
    out: Path
    classes: tuple[LabelClass, ...]
    """The model's classes, with any later changes to their names and settings."""
    regions: RegionValues = Field(default_factory=dict)
    maps: bool = False
    device: str = "auto"


Task = TrainTask | RefreshTask | PredictTask | CompareTask


class TaskFile(Spec):
    task: Task = Field(discriminator="kind")
