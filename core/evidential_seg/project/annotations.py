"""The user's masks. Each save adds a revision, and none is ever changed or removed."""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evidential_seg.project.cases import Case, Cases
from evidential_seg.project.classes import ClassTable
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name, locked, read_record, write_record
from evidential_seg.volumes.grid import Grid

if TYPE_CHECKING:
    from evidential_seg.volumes.volume import Volume

Status = Literal["draft", "partial", "complete"]
_HISTORY = "revisions.json"


class Origin(Spec):
    kind: Literal["painted", "imported", "accepted", "corrected"] = "painted"
    model_id: str | None = None
    """The model whose prediction was accepted or corrected."""
    mask_digest: str | None = None
    """Of the files that were imported."""


class Revision(Spec):
    number: int
    status: Status
    origin: Origin
    covers: tuple[int, ...]
    """Values of the classes that its background is known not to hold."""
    grid: Grid
    image: str | None
    """Digest of the image that it was drawn on; None if the files were out of reach."""
    restored_from: int | None = None
    time: float = Field(default_factory=time.time)


class _History(Spec):
    revisions: tuple[Revision, ...] = ()


class ConflictError(UserError):
    """Someone else saved first. Saving again, based on `latest`, keeps both versions in the history."""

    def __init__(self, case: str, latest: int) -> None:
        super().__init__(
            f"{case} was saved from somewhere else (revision {latest}) while you were working on it.",
            "Load that revision, or save again to put yours on top of it. Both are kept.",
        )
        self.latest = latest


class Annotations:
    """Masks hold the user's label values, 0 for background and `UNKNOWN` where nobody has said."""

    def __init__(self, folder: Path, cases: Cases, classes: ClassTable) -> None:
        self._folder = folder
        self._cases = cases
        self._classes = classes

    def history(self, case: Case) -> tuple[Revision, ...]:
        """Oldest first."""
        return (read_record(self._folder / file_name(case.name) / _HISTORY, _History) or _History()).revisions

    def latest(self, case: Case) -> Revision | None:
        return next(reversed(self.history(case)), None)

    def for_training(self, case: Case) -> Revision | None:
        return next((each for each in reversed(self.history(case)) if each.status != "draft"), None)

    def revision(self, case: Case, number: int) -> Revision:
        history = self.history(case)
        if not 1 <= number <= len(history):
            raise UserError(
                f"{case.name} has no revision {number}.", f"It has {len(history)}, counted from 1."
            )
        return history[number - 1]

    def path(self, case: Case, number: int) -> Path:
        return self._folder / file_name(case.name) / f"{number:04d}.nii.gz"

    def load(self, case: Case, number: int) -> Volume:
        """Signed integers on the grid that it was drawn on: the case's, unless the image has changed."""
        from evidential_seg.project.label_files import read_labels

        return read_labels(self.path(case, number), self.revision(case, number).grid)

    def save(
        self,
        case: Case,
        mask: Volume,
        status: Status,
        *,
        based_on: int,
        origin: Origin | None = None,
        covers: Iterable[int] | None = None,
    ) -> Revision:
        """`based_on` is the latest revision that the caller has seen, or 0; else `ConflictError`.

        In a complete mask, unknown voxels become background. By default a complete mask covers every class,
        and any other covers what the revision before it did.
        """
        from evidential_seg.project.label_files import checked_labels

        values = self._classes.values()
        mask = checked_labels(case, mask, values, complete=status == "complete")
        if covers is None:
            covers = self.revision(case, based_on).covers if based_on and status != "complete" else values
        revision = Revision(
            number=based_on + 1,
            status=status,
            origin=origin or Origin(),
            covers=tuple(covers),
            grid=case.grid,
            image=self._cases.digest(case),
        )
        return self._append(case, revision, mask)

    def restore(self, case: Case, number: int, *, based_on: int) -> Revision:
        """Makes a copy of an earlier revision the latest."""
        fields = {"number": based_on + 1, "restored_from": number, "time": time.time()}
        return self._append(
            case, self.revision(case, number).model_copy(update=fields), self.load(case, number)
        )

    def _append(self, case: Case, revision: Revision, mask: Volume) -> Revision:
        from evidential_seg.volumes.writing import write_volume

        path = self.path(case, revision.number)
        with locked(path.with_name(_HISTORY)):
            history = self.history(case)
            if revision.number != len(history) + 1:
                raise ConflictError(case.name, len(history))
            # The mask goes first: the history never names a file that is not whole.
            write_volume(path, mask, like=case.reference)
            write_record(path.with_name(_HISTORY), _History(revisions=(*history, revision)))
        return revision
