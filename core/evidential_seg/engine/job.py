"""What the engine is handed.

Arrays arrive turned to the nearest anatomical axes: x runs right, y anterior and z superior.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.events import TrainingEvent
from evidential_seg.specs.request import TrainRequest

if TYPE_CHECKING:
    from evidential_seg.engine.predictor import Predictor


@dataclass(frozen=True)
class Labels:
    """An annotation on its scan's grid."""

    key: str
    """Changes whenever `load` would return something else."""
    load: Callable[[], np.ndarray]
    """Returns (x, y, z) signed integers: 0 is background, i + 1 is class i of the job, or `UNKNOWN`."""
    uncovered: frozenset[int] = frozenset()
    """Indices of classes added after it was drawn, which its background may still hold."""


@dataclass(frozen=True)
class Case:
    """A scan that is read only when needed. If a loader raises `UserError`, the case is left out."""

    name: str
    key: str
    """Changes whenever `load` would return something else."""
    shape: tuple[int, int, int]
    spacing: tuple[float, float, float]
    """Millimetres."""
    load: Callable[[], np.ndarray]
    """Returns (channel, x, y, z) finite values of any real type."""
    labels: Labels | None = None


@dataclass(frozen=True)
class TrainingJob:
    """If `checkpoint_path` exists, the run resumes from it with the time or steps that it had left."""

    request: TrainRequest
    cases: Sequence[Case]
    classes: tuple[LabelClass, ...]
    channels: tuple[str, ...]
    cache_dir: Path
    plan_path: Path
    checkpoint_path: Path
    model_path: Path
    started_at: float
    """When the user asked, in seconds since the epoch. The request's minutes count from here."""
    previous_model: Path | None = None
    """Training continues from it if it fits the new plan."""


@dataclass(frozen=True)
class Hooks:
    """All are called on the training thread."""

    emit: Callable[[TrainingEvent], None] = lambda event: None
    should_stop: Callable[[], bool] = lambda: False
    """Asked several times a second."""
    on_saved: Callable[[Predictor], None] = lambda predictor: None
    """Gets the model so far after each save but the last, for previews. Its time counts as training."""
