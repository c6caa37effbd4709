"""The mask that stands for a case in exports and reports."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evidential_seg.project.annotations import Revision
from evidential_seg.project.cache import recall, remember
from evidential_seg.project.cases import Case
from evidential_seg.project.predictions import PredictionRecord
from evidential_seg.project.store import Store
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name
from evidential_seg.volumes.labels import count_labels
from evidential_seg.volumes.volume import Volume

PREDICTED, PARTLY_ANNOTATED = "predicted", "partly annotated"
DRAFT_LEFT_OUT = "Its draft is left out."


class _Counted(Spec):
    stamp: str
    voxels: dict[int, int]


@dataclass(frozen=True)
class BestMask:
    """The complete annotation, or else the prediction under whatever was annotated."""

    store: Store
    case: Case
    revision: Revision | None
    prediction: PredictionRecord | None
    """None where the annotation is complete."""
    state: str
    """How the annotation came about if it is complete; else `PREDICTED` or `PARTLY_ANNOTATED`."""
    covers: tuple[int, ...]
    """The classes that it says anything about."""

    @classmethod
    def of(cls, store: Store, case: Case) -> Self | None:
        """Reads no voxels. None if the case has neither a complete annotation nor a prediction."""
        revision = store.annotations.for_training(case)
        if revision and not revision.grid.matches(case.grid):
            raise UserError("Its annotation no longer fits its image.", "Import or draw it again.")
        if revision and revision.status == "complete":
            return cls(store, case, revision, None, revision.origin.kind, revision.covers)
        if prediction := store.predictions.get(case):
            covers = tuple(label.value for label in prediction.classes)
            return cls(store, case, revision, prediction, PARTLY_ANNOTATED if revision else PREDICTED, covers)
        return None

    def remarks(self) -> list[str]:
        annotations, classes = self.store.annotations, self.store.classes.all()
        remarks = [DRAFT_LEFT_OUT] if self.revision != annotations.latest(self.case) else []
        if self.revision and annotations.is_outdated(self.case):
            remarks.append("Its image has changed since it was annotated.")
        if self.prediction and self.prediction.preview:
            remarks.append("Its prediction is a preview, from a model that was still training.")
        return remarks + [
            f"Its mask is older than the class {c.name}." for c in classes if c.value not in self.covers
        ]

    def load(self) -> Volume:
        """The user's label values, in the smallest type that holds every class."""
        store, case = self.store, self.case
        if self.revision is None:
            array = store.predictions.load(case).array
        else:
            array = store.annotations.load(case, self.revision.number).array
            if self.prediction:
                guess = store.predictions.load(case).array
                open_to = (array == UNKNOWN) | ((array == 0) & ~np.isin(guess, self.revision.covers))
                array = np.where(open_to, guess, array)
        return Volume(array.astype(np.min_scalar_type(max(store.classes.values(), default=0))), case.grid)

    def voxels(self) -> dict[int, int]:
        """By class value. A mask is read only once, so that a large cohort is quick the next time."""
        if self.revision is None:
            return self.prediction.voxels if self.prediction else {}
        path = self.store.root / "cache" / "voxels" / f"{file_name(self.case.name)}.json"
        stamp = repr((self.revision.number, self.revision.time, self.prediction and self.prediction.folder))
        if (remembered := recall(path, _Counted)) and remembered.stamp == stamp:
            return remembered.voxels
        voxels = count_labels(self.load().array)
        remember(self.store.root, path, _Counted(stamp=stamp, voxels=voxels))
        return voxels
