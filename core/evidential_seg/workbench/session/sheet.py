"""One case's canvas and its revisions on disk. All of this is slow, and runs in the editor's one lane."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evidential_seg.project.annotations import ConflictError, Origin, Revision, Status
from evidential_seg.project.cases import Case
from evidential_seg.project.store import Store
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.canvas import Canvas


@dataclass(eq=False)
class Sheet:
    store: Store
    case: Case
    canvas: Canvas
    saved: Canvas
    """The canvas as it was last saved or loaded. Undo tells nobody, so edits are found by comparing."""
    history: tuple[Revision, ...]
    remark: str = ""
    """What the user has yet to be told."""

    @classmethod
    def load(cls, store: Store, case: Case) -> Self:
        history, values = store.annotations.kept(case), store.classes.values()
        canvas, remark = Canvas.blank(case.grid, values), ""
        if history:
            try:
                canvas = Canvas.of(
                    _fitting(store, case, history[-1]), values, history[-1].origin, history[-1].covers
                )
            except UserError as error:
                remark = f"{case.name} starts blank, and its revisions are kept. {error}"
        return cls(store, case, canvas, canvas.copy(), history, remark)

    @property
    def based_on(self) -> int:
        return self.history[-1].number if self.history else 0

    def is_edited(self) -> bool:
        return not self.canvas.same_as(self.saved)

    def is_outdated(self) -> bool:
        """Another program has saved since, or a new class needs the value of a background stroke."""
        if max(self.store.classes.values(), default=0) >= self.canvas.stroke:
            return True
        return self.store.annotations.latest_number(self.case) != self.based_on

    def autosave(self) -> bool:
        """Whether there was anything to save."""
        if edited := self.is_edited():
            self.save(self.canvas.copy(), "draft")
        return edited

    def save(self, snapshot: Canvas, status: Status) -> None:
        mask = snapshot.mask()
        if snapshot.covers is None and (mask.array == 0).any():
            self.canvas.covers = snapshot.covers = self.store.classes.values()
        if snapshot.origin.kind in ("accepted", "imported") and status != "complete":
            model_id = snapshot.origin.model_id
            snapshot.origin = Origin(kind="corrected" if model_id else "painted", model_id=model_id)
            self.canvas.origin = snapshot.origin
        if status == "partial" and snapshot.is_correction:
            self._append(self._checked_part(snapshot, mask), "partial", snapshot)
            status = "draft"
        self._append(mask, status, snapshot)
        self.saved = snapshot

    def restore(self, number: int) -> None:
        self.autosave()
        _fitting(self.store, self.case, self.store.annotations.revision(self.case, number))
        self.store.annotations.restore(
            self.case, number, based_on=self.store.annotations.latest_number(self.case)
        )

    def _checked_part(self, snapshot: Canvas, mask: Volume) -> Volume:
        """Of a prediction under correction: finished slices, strokes, and what was annotated before it."""
        checked = snapshot.finished_voxels() | (snapshot.paint == snapshot.stroke)
        earlier = [each for each in self.history if each.origin.kind != "corrected"]
        if earlier and earlier[-1].grid.matches(self.case.grid):
            checked |= self.store.annotations.load(self.case, earlier[-1].number).array > 0
        return replace(mask, array=np.where(checked, mask.array, UNKNOWN))

    def _append(self, mask: Volume, status: Status, snapshot: Canvas) -> None:
        """In a conflict ours goes on top, since it exists nowhere else. The other stays in the history."""
        based_on = self.based_on
        covers = self.store.classes.values() if snapshot.covers is None else snapshot.covers
        while True:
            try:
                revision = self.store.annotations.save(
                    self.case, mask, status, based_on=based_on, origin=snapshot.origin, covers=covers
                )
                break
            except ConflictError as conflict:
                based_on = conflict.latest
                self.remark = f"{conflict.cause} Yours is now the latest; the other can be restored."
        kept = self.store.annotations.kept(self.case)
        self.history = tuple(each for each in kept if each.number <= revision.number)


def _fitting(store: Store, case: Case, revision: Revision) -> Volume:
    if not revision.grid.matches(case.grid):
        raise UserError(
            f"Revision {revision.number} was drawn on an image of another size or position.",
            "Put the earlier image back, or annotate this one afresh.",
        )
    return Volume(store.annotations.load(case, revision.number).array, case.grid)
