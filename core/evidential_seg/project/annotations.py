"""The user's masks. Each save adds a revision. Only old, superseded drafts are ever removed."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evidential_seg.project.cases import Case, Cases
from evidential_seg.project.classes import ClassTable
from evidential_seg.project.links import refuse_links
from evidential_seg.specs.atomic import remove_leftovers
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import file_name, locked, read_record, write_record
from evidential_seg.volumes.grid import Grid

if TYPE_CHECKING:
    from evidential_seg.volumes.volume import Volume

Status = Literal["draft", "partial", "complete"]
_HISTORY = "revisions.json"
OUTDATED_REMEDY = "Check the mask. Then save it again or, if it still fits, run `evseg confirm`."
DRAFTS_KEPT = 10
"""Of those that a later draft went on from."""


class Origin(Spec):
    kind: Literal["painted", "imported", "accepted", "corrected"] = "painted"
    model_id: str | None = None
    """The model whose prediction was accepted or corrected."""
    mask_digest: str | None = None
    """Of the files that were imported."""


class Revision(Spec):
    number: int = Field(gt=0, le=1_000_000)
    status: Status
    origin: Origin
    covers: tuple[int, ...]
    """Values of the classes that its background is known not to hold."""
    grid: Grid
    image: str | None
    """Digest of the image that it was drawn on; None if the files were out of reach."""
    restored_from: int | None = None
    writer: str = ""
    """Differs for each time that the project was opened."""
    removed: bool = Field(default=False, exclude=True)
    """A superseded draft whose mask is gone. The other fields are those of the draft that holds its work."""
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


def outdated_problem(case: Case) -> Problem:
    return Problem(
        case=case.name,
        cause="Its image has changed since it was annotated, so its annotation is not trained on.",
        remedy=OUTDATED_REMEDY,
    )


class Annotations:
    """Masks hold the user's label values, 0 for background and `UNKNOWN` where nobody has said."""

    def __init__(
        self,
        folder: Path,
        cases: Cases,
        classes: ClassTable,
        on_saved: Callable[[Case, Revision, Sequence[Revision]], None],
    ) -> None:
        """`on_saved` gets each new revision and those before it, while the case is still locked."""
        self._on_saved = on_saved
        self._folder = folder
        self._cases = cases
        self._classes = classes
        self._writer = uuid.uuid4().hex[:8]

    def history(self, case: Case) -> tuple[Revision, ...]:
        """One entry for each save, oldest first, so the nth has the number n."""
        history: list[Revision] = []
        for kept in self.kept(case):
            gap = range(len(history) + 1, kept.number)
            history += [*(kept.model_copy(update={"number": n, "removed": True}) for n in gap), kept]
        return tuple(history)

    def kept(self, case: Case) -> tuple[Revision, ...]:
        """The revisions that can be loaded and restored, oldest first."""
        return (read_record(self._folder / file_name(case.name) / _HISTORY, _History) or _History()).revisions

    def latest(self, case: Case) -> Revision | None:
        return next(reversed(self.kept(case)), None)

    def latest_number(self, case: Case) -> int:
        """What to base a save on; 0 if there is no revision."""
        return _last_number(self.kept(case))

    def for_training(self, case: Case) -> Revision | None:
        return next((each for each in reversed(self.kept(case)) if each.status != "draft"), None)

    def revision(self, case: Case, number: int) -> Revision:
        by_number = {each.number: each for each in self.kept(case)}
        if number not in by_number:
            known = ", ".join(map(str, by_number)) or "none"
            raise UserError(
                f"{case.name} has no revision {number}.", f"Old drafts are removed; it has: {known}."
            )
        return by_number[number]

    def is_outdated(self, case: Case) -> bool:
        """Whether the revision to train on, or else the latest draft, was drawn on another image."""
        revision = self.for_training(case) or self.latest(case)
        return revision is not None and self._cases.changed_since(case, revision.image)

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
            before = self.latest(case)
            covers = before.covers if before and status != "complete" else values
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

    def confirm(self, case: Case) -> None:
        """Says that the annotation still fits the changed image. A draft stays on top."""
        if not self.is_outdated(case):
            return
        based_on = self.latest_number(case)
        for old in filter(None, dict.fromkeys([self.for_training(case), self.latest(case)])):
            mask = self.load(case, old.number)
            based_on = self.save(
                case, mask, old.status, based_on=based_on, origin=old.origin, covers=old.covers
            ).number

    def _append(self, case: Case, revision: Revision, mask: Volume) -> Revision:
        revision = revision.model_copy(update={"writer": self._writer})
        home = self.path(case, revision.number).parent
        refuse_links(self._folder.parent, home)
        try:
            with locked(home / _HISTORY):
                remove_leftovers(home)
                self._write(case, revision, mask)
        except OSError as error:
            trouble = disk_trouble(error)
            raise UserError(f"{case.name} was not saved. {trouble.cause}", trouble.remedy) from error
        return revision

    def _write(self, case: Case, revision: Revision, mask: Volume) -> None:
        from evidential_seg.volumes.writing import write_volume

        history, path = self.kept(case), self.path(case, revision.number)
        if revision.number != _last_number(history) + 1:
            raise ConflictError(case.name, _last_number(history))
        if path.exists():  # Its save was killed, or the history is from an older backup.
            path.rename(path.with_name(f"unlisted-{uuid.uuid4().hex[:8]}-{path.name}"))
        dropped = _superseded((*history, revision))[:-DRAFTS_KEPT]
        kept = tuple(each for each in (*history, revision) if each.number not in dropped)
        # The mask goes first: the history never names a file that is not whole.
        write_volume(path, mask, like=case.reference)
        try:
            write_record(path.with_name(_HISTORY), _History(revisions=kept))
        except OSError:
            path.unlink()
            raise
        for number in dropped:
            with suppress(OSError):
                self.path(case, number).unlink()
        self._on_saved(case, revision, history)


def _last_number(history: Sequence[Revision]) -> int:
    return history[-1].number if history else 0


def _superseded(history: Sequence[Revision]) -> list[int]:
    """Drafts that the next went on from: not one replaced by a prediction, a restore or another writer."""
    return [
        draft.number
        for draft, following in pairwise(history)
        if draft.status == following.status == "draft"
        and (following.number, following.writer) == (draft.number + 1, draft.writer)
        and (following.origin, following.restored_from) == (draft.origin, None)
    ]
