"""Annotating the open case. `canvas.py` says what the painted values mean.

On `loaded`, show `editor.canvas.paint`. A viewer either paints straight into that array (napari), or keeps
its own copy and writes it into the array on `collecting` (Slicer). Edits are saved as a draft within
seconds, and on leaving the case. Drafts are not trained on: `finish_slice`, `use_partial` and `complete` make
the work count.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from psygnal import Signal

from evidential_seg.project.annotations import Origin, Revision, Status
from evidential_seg.review.filling import fill_between
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.labels import as_labels, count_labels
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.canvas import Canvas
from evidential_seg.workbench.session.class_list import ClassList
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.scans import Scan, Scans
from evidential_seg.workbench.session.sheet import Sheet

LANE = "annotation"
MOST_CLASSES_OF_A_MASK = 24
"""With more values it is a scan, or numbers objects. A class, once added, stays for good."""
_AUTOSAVE_SECONDS = 1.5
Change = tuple[np.ndarray, np.ndarray]
"""Places in the flattened (Fortran-order) paint, and their values."""


class Editor(Part):
    loaded = Signal()
    """`canvas` is another object, or None."""
    redrawn = Signal()
    """The session itself has written into `canvas.paint`."""
    changed = Signal()
    """The status, the history or the finished slices differ."""
    collecting = Signal()
    """`canvas.paint` is about to be read. This comes every 1.5 s, so do nothing if nothing was edited."""
    saved = Signal(str)
    """The name of a case that has a new revision."""

    def __init__(self, context: Context, scans: Scans, classes: ClassList) -> None:
        super().__init__(context)
        self._scans, self._classes = scans, classes
        self._sheet: Sheet | None = None
        self._left: dict[str, Sheet] = {}  # Kept, and tried again, until their last edits are on disk.
        self._before: tuple[Change, np.ndarray, Origin] | None = None
        scans.closing.connect(self._leave)
        scans.opened.connect(self._enter)

    @property
    def canvas(self) -> Canvas | None:
        return self._sheet.canvas if self._sheet else None

    @property
    def history(self) -> tuple[Revision, ...]:
        """Oldest first. `guide.milestones` gives their titles."""
        return self._sheet.history if self._sheet else ()

    @property
    def status(self) -> Status | None:
        return self.history[-1].status if self.history else None

    @property
    def uncovered(self) -> tuple[LabelClass, ...]:
        """Classes added since this case's background was drawn, which that background may still hold."""
        covers = self.canvas.covers if self.canvas else None
        return () if covers is None else tuple(c for c in self._classes.all if c.value not in covers)

    @property
    def can_undo_bulk(self) -> bool:
        return self._before is not None

    @verb
    def finish_slice(self, axis: int, index: int, finished: bool = True) -> None:
        """Whatever is unpainted on the slice is background. Saves the case as partial."""
        canvas = self._collect().canvas
        if canvas.whole:
            if finished:
                return
            canvas.finished = frozenset((axis, each) for each in range(canvas.grid.shape[axis]))
            canvas.whole = False
        slices = {(axis, index)}
        canvas.finished = canvas.finished | slices if finished else canvas.finished - slices
        self._save("partial")

    @verb
    def use_partial(self) -> None:
        """Training may use what is painted and the finished slices. The rest stays unknown."""
        sheet = self._collect()
        if not (sheet.canvas.whole or sheet.canvas.finished or sheet.canvas.paint.any()):
            raise UserError("Nothing is painted in this case.", "Paint some strokes first.")
        self._save("complete" if sheet.canvas.whole else "partial")

    @verb
    def complete(self) -> None:
        """Whatever is unpainted is background, for every class."""
        canvas = self._collect().canvas
        canvas.whole, canvas.covers = True, self._classes.values
        self._save("complete", retitle=True)

    @verb
    def confirm_classes(self) -> None:
        """The user has checked that this case's background holds none of the `uncovered` classes."""
        self._collect().canvas.covers = self._classes.values
        self._save(self.status or "draft")

    @verb
    def fill_between(self, axis: int, value: int | None = None) -> None:
        """Fills one class, or all, into unpainted voxels between the slices that hold it."""
        canvas, values = self._collect().canvas, self._classes.values if value is None else (value,)

        def change() -> Change:
            filled = fill_between(
                Volume(canvas.paint, canvas.grid), axis, values, canvas.finished_along(axis)
            )
            free = (canvas.paint == 0) & ~replace(canvas, whole=False).finished_voxels()
            return _change(
                filled, free & (filled != 0), "There is no gap between painted slices in this view."
            )

        self._bulk(change)

    @verb
    def take_mask(self, mask: Volume, as_class: int | None = None, *, add_classes: bool = False) -> None:
        """Paints another tool's mask in: each label as the class of that value, or all of it `as_class`."""
        canvas, project = self._collect().canvas, self._context.project
        if not mask.grid.matches(canvas.grid):
            raise UserError(
                "That mask does not lie on the open case's grid.", "Make it from this case's image."
            )

        def change() -> Change:
            labels = as_labels(mask.array, "That mask")
            places, theirs = _change(labels, labels != 0, "That mask is empty.")
            if as_class is not None:
                theirs = np.full(len(places), as_class)
            new = sorted(count_labels(theirs).keys() - set(project.classes.values()))
            if new and not add_classes:
                raise UserError(
                    f"No class has the value {new[0]}.", "Take it with new classes, or as one class."
                )
            if len(new) > MOST_CLASSES_OF_A_MASK:
                raise UserError(f"That mask would add {len(new):,} classes.", "Take it as one class.")
            for value in new:
                project.classes.add(value=value)
            if theirs.max() >= canvas.stroke:  # The canvas is made anew, with room for them.
                raise UserError("The classes are added, but the mask is not taken yet.", "Take it again.")
            return places, theirs.astype(canvas.paint.dtype)

        self._bulk(change, lambda count: self._classes.refresh())

    @verb
    def take_prediction(
        self, mask: Volume, model_id: str, covers: tuple[int, ...], accept: bool, then: Callable[[], object]
    ) -> None:
        """For `Review`. The prediction fills only what the user has left open."""
        sheet = self._collect()
        canvas = sheet.canvas

        def change() -> Change:
            # Taking it twice would bring back what the user has erased.
            free = np.zeros_like(canvas.paint, bool) if canvas.is_correction else canvas.open_to(mask.array)
            return _change(mask.array, free)

        def finish(taken: int) -> None:
            if taken or not canvas.whole:
                canvas.origin = Origin(
                    kind="accepted" if accept and untouched else "corrected", model_id=model_id
                )
            if accept:
                canvas.covers = tuple(sorted({*covers, *((canvas.covers or ()) if canvas.whole else ())}))
                canvas.whole = True
            if accept or taken:
                self._save("complete" if accept else "draft")
            then()

        untouched = not sheet.history and not sheet.is_edited()
        self._bulk(change, finish)

    @verb
    def undo_bulk(self) -> None:
        """Takes back the last fill, mask or prediction, but not what was painted over it since."""
        canvas = self._collect().canvas
        if self._before:
            ((places, written), earlier, canvas.origin), self._before = self._before, None
            flat = canvas.paint.ravel(order="F")
            flat[places] = np.where(flat[places] == written, earlier, flat[places])
            self.redrawn.emit()
            self.changed.emit()

    @verb
    def restore(self, number: int) -> None:
        """A copy of that revision becomes the latest. Unsaved edits are saved first."""
        sheet = self._collect()
        self._run(LANE, lambda: sheet.restore(number), lambda _: self._reload(sheet))

    def flush(self) -> None:
        """Starts saving any unsaved edits now."""
        for sheet in self._left.values():
            self._run(LANE, sheet.autosave, partial(self._autosaved, sheet), partial(self._not_saved, sheet))
        if self._sheet:
            sheet = self._collect()
            self._run(LANE, sheet.autosave, partial(self._autosaved, sheet), partial(self._not_saved, sheet))

    def unsaved(self) -> list[str]:
        return [
            sheet.case.name for sheet in (*self._left.values(), self._sheet) if sheet and sheet.is_edited()
        ]

    def poll(self) -> None:
        if self._is_due(LANE, _AUTOSAVE_SECONDS):
            self.flush()
            if sheet := self._sheet:
                self._run(LANE, sheet.is_outdated, lambda outdated: self._reload(sheet) if outdated else None)

    def _collect(self) -> Sheet:
        if self._sheet is None:
            raise UserError("No case is open for annotation.", "Open one from the list of cases.")
        self.collecting.emit()
        return self._sheet

    def _save(self, status: Status, retitle: bool = False) -> None:
        sheet = self._collect()
        snapshot = sheet.canvas.copy()
        if status != "draft":
            self._before = None

        def save() -> None:
            if retitle and not np.array_equal(snapshot.paint, sheet.saved.paint):
                sheet.save(snapshot, "draft")  # Notes that an accepted or imported mask was edited.
            sheet.save(snapshot, status)

        self._run(LANE, save, lambda _: self._stored(sheet), partial(self._not_saved, sheet))
        self.changed.emit()

    def _bulk(
        self, compute: Callable[[], Change], then: Callable[[int], object] = lambda count: None
    ) -> None:
        sheet = self._sheet

        def apply(change: Change) -> None:
            if sheet is None or sheet is not self._sheet:
                raise UserError("The case was left before that was done.", "Open it and do that again.")
            flat = self._collect().canvas.paint.ravel(order="F")
            self._before = change, flat[change[0]], sheet.canvas.origin
            flat[change[0]] = change[1]
            self.redrawn.emit()
            then(len(change[0]))
            self.changed.emit()

        self.flush()
        self._run(LANE, compute, apply)

    def _leave(self) -> None:
        if self._sheet:
            self._left[self._sheet.case.name] = self._collect()
        self._show(None)
        self.flush()

    def _enter(self, scan: Scan | None) -> None:
        if scan is None:
            return
        kept, project = self._left.pop(scan.case.name, None), self._context.project
        if kept and kept.case.grid == scan.case.grid:
            self._show(kept)
            return

        def show(sheet: Sheet) -> None:
            if self._scans.current is scan and not self._sheet:
                self._show(sheet)

        self._run(LANE, partial(Sheet.load, project, scan.case), show)

    def _reload(self, old: Sheet) -> None:
        def swap(sheet: Sheet) -> None:
            if old is self._sheet and not self._collect().is_edited():
                self._show(sheet)
            self.saved.emit(sheet.case.name)

        self._run(LANE, lambda: Sheet.load(old.store, old.case), swap)

    def _show(self, sheet: Sheet | None) -> None:
        self._sheet, self._before = sheet, None
        self.loaded.emit()
        self.changed.emit()
        if sheet:
            self._pass_on_remark(sheet)

    def _autosaved(self, sheet: Sheet, edited: bool) -> None:
        if self._left.get(sheet.case.name) is sheet and not sheet.is_edited():
            del self._left[sheet.case.name]
        if edited:
            self._stored(sheet)

    def _stored(self, sheet: Sheet) -> None:
        self._pass_on_remark(sheet)
        self.saved.emit(sheet.case.name)
        self.changed.emit()

    def _not_saved(self, sheet: Sheet, error: BaseException) -> None:
        self._context.messages.fail(error, lead=f"{sheet.case.name} is not saved yet.")

    def _pass_on_remark(self, sheet: Sheet) -> None:
        remark, sheet.remark = sheet.remark, ""
        if remark:
            self._context.messages.warn(remark)


def _change(values: np.ndarray, where: np.ndarray, if_none: str = "") -> Change:
    places = np.flatnonzero(where.ravel(order="F"))
    if if_none and not len(places):
        raise UserError(if_none, "Nothing was changed.")
    return places, values.ravel(order="F")[places]
