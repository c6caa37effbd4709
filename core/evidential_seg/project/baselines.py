"""The prediction that each annotation replaced. Later runs overwrite predictions, so it is copied."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from evidential_seg.project.annotations import Revision
from evidential_seg.project.cases import Case
from evidential_seg.project.predictions import Predictions
from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name, read_record, write_record

if TYPE_CHECKING:
    from evidential_seg.volumes.grid import Grid
    from evidential_seg.volumes.volume import Volume

_RECORD = "baseline.json"


class Baseline(Spec):
    id: str = Field(pattern=r"^\w+$")
    model_id: str
    run: int | None
    classes: tuple[int, ...]
    image: str | None
    trained_on: bool
    """The case was partly annotated before it was predicted, so the model may have learnt from it."""


class Baselines:
    def __init__(self, folder: Path, predictions: Predictions) -> None:
        self._folder = folder
        self._predictions = predictions

    def get(self, case: Case) -> Baseline | None:
        return read_record(self._folder / file_name(case.name) / _RECORD, Baseline)

    def load(self, case: Case, baseline: Baseline, grid: Grid) -> Volume:
        from evidential_seg.project.label_files import read_labels

        return read_labels(self._mask_path(case, baseline), grid)

    def keep(self, case: Case, revision: Revision, earlier: Sequence[Revision]) -> None:
        """Call after each save. The annotation is safe by then, and no failure here may say otherwise."""
        with suppress(OSError, UserError):
            self._keep(case, revision, [each for each in earlier if each.status != "draft"])

    def _keep(self, case: Case, revision: Revision, finished: Sequence[Revision]) -> None:
        record, kept = self._predictions.get(case), self.get(case)
        if record is None or any(each.status == "complete" for each in finished):
            return
        if kept and kept.image == record.image:
            # While there are only drafts, the user may start again from a newer model's prediction.
            restarted = revision.origin.model_id == record.model_id != kept.model_id
            if finished or not restarted:
                return
        baseline = Baseline(
            id=record.folder,
            model_id=record.model_id,
            run=record.run,
            classes=tuple(label.value for label in record.classes),
            image=record.image,
            trained_on=any(each.time < record.time for each in finished),
        )
        path = self._mask_path(case, baseline)
        with atomic_path(path) as partial:
            shutil.copyfile(self._predictions.path(case, record), partial)
        write_record(path.with_name(_RECORD), baseline)
        if kept:
            self._mask_path(case, kept).unlink()

    def _mask_path(self, case: Case, baseline: Baseline) -> Path:
        return self._folder / file_name(case.name) / f"baseline-{baseline.id}.nii.gz"
