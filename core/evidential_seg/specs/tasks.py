"""What a job's process is asked to do."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.specs.request import TrainRequest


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


Task = TrainTask | RefreshTask | PredictTask


class TaskFile(Spec):
    task: Task = Field(discriminator="kind")
