"""Each case's latest prediction. It is kept apart from annotations, and can always be made again."""

from __future__ import annotations

import shutil
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from evidential_seg.project.cases import Case, Cases
from evidential_seg.project.links import refuse_links
from evidential_seg.project.runs import Runs
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name, locked, read_record, write_record

if TYPE_CHECKING:
    import numpy as np

    from evidential_seg.volumes.volume import Volume

MASK = "mask"
_RECORD = "prediction.json"


class RemovedPiece(Spec):
    """A piece that was cut away for not being its class's largest."""

    value: int
    voxels: int
    centre: tuple[int, int, int]
    """A voxel index, in the file's axis order."""


class Findings(Spec):
    """What a model says of a case, besides the voxels."""

    model_id: str
    method: str
    classes: tuple[LabelClass, ...]
    estimated_dice: float
    voxels: dict[int, int]
    """By class value."""
    removed_pieces: tuple[RemovedPiece, ...] = ()


class PredictionRecord(Findings):
    image: str | None
    """Digest of the image that it was made from."""
    layers: tuple[str, ...]
    """`MASK`, then the method's branches and maps."""
    preview: bool = False
    """Made by a model that was still training."""
    run: int | None = None
    """Whose model made it."""
    folder: str = Field(default_factory=lambda: uuid.uuid4().hex[:8], pattern=r"^\w+$")
    time: float = Field(default_factory=time.time)


def write_layer(path: Path, case: Case, array: np.ndarray, *, is_map: bool) -> None:
    """Maps are bytes, which the header scales to lie between 0 and 1."""
    from evidential_seg.volumes.volume import Volume
    from evidential_seg.volumes.writing import write_volume

    scale = 1 / 255 if is_map else None
    write_volume(path, Volume(array, case.grid), like=case.reference, scale=scale, durable=False)


class Predictions:
    def __init__(self, folder: Path, cases: Cases, runs: Runs) -> None:
        self._runs = runs
        self._folder = folder
        self._cases = cases

    def get(self, case: Case) -> PredictionRecord | None:
        """None too if the image has changed since."""
        try:
            record = read_record(self._folder / file_name(case.name) / _RECORD, PredictionRecord)
        except UserError:  # Cut short by a power cut. The next job makes it again.
            return None
        return record if record and not self._cases.changed_since(case, record.image) else None

    def is_current(self, case: Case, model_id: str, classes: tuple[LabelClass, ...]) -> bool:
        record = self.get(case)
        if record is None or record.preview or record.model_id != model_id:
            return False
        return [c.keep_all_pieces for c in record.classes] == [c.keep_all_pieces for c in classes]

    def path(self, case: Case, record: PredictionRecord, layer: str = MASK) -> Path:
        """Gone once the case is predicted again."""
        return self._folder / file_name(case.name) / record.folder / f"{file_name(layer)}.nii.gz"

    def load(self, case: Case, layer: str = MASK) -> Volume:
        """On the case's grid: label values for a mask or a branch, 0 to 1 for a map."""
        from evidential_seg.project.label_files import read_labels

        record = self.get(case)
        if record is None or layer not in record.layers:
            raise UserError(f"{case.name} has no predicted {layer}.", "Train a model, or predict again.")
        try:
            return read_labels(self.path(case, record, layer), case.grid)
        except UserError:
            if self.get(case) == record:
                raise
            return self.load(case, layer)

    def save(
        self,
        case: Case,
        findings: Findings,
        masks: Mapping[str, np.ndarray],
        maps: Mapping[str, np.ndarray],
        *,
        preview: bool = False,
    ) -> None:
        """Arrays are (i, j, k). Readers get the old prediction until the new one is whole."""
        image = self._cases.digest(case) if case.is_unchanged() else None
        if image is None:
            raise UserError("Its image changed while it was being predicted.", "Predict again.")
        run = self._runs.current()
        record = PredictionRecord(
            **dict(findings),
            image=image,
            layers=(*masks, *maps),
            preview=preview,
            run=run.number if run else None,
        )
        home = self._folder / file_name(case.name)
        refuse_links(self._folder.parent, home)
        with locked(home / _RECORD):
            try:
                for name, array in {**masks, **maps}.items():
                    write_layer(self.path(case, record, name), case, array, is_map=name in maps)
                write_record(home / _RECORD, record, durable=False)
            finally:
                self._remove_unlisted(case)

    def remove(self, case: Case) -> None:
        home = self._folder / file_name(case.name)
        refuse_links(self._folder.parent, home)
        shutil.rmtree(home, ignore_errors=True)

    def _remove_unlisted(self, case: Case) -> None:
        """Earlier predictions, and those that were cut short."""
        record = self.get(case)
        for folder in (self._folder / file_name(case.name)).iterdir():
            if folder.is_dir() and (record is None or folder.name != record.folder):
                shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a file that is being read.
