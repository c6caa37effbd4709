"""Step 2: Slicer's own Segment Editor, and saying what counts as known."""

from collections.abc import Callable
from functools import partial

import qt
from evidential_seg.specs.errors import UserError
from evidential_seg.workbench.session.guide import known_text, milestones

from ..scene import views
from ..scene.stage import Stage
from .controls import (
    WARNING_STYLE,
    Choice,
    Widget,
    button,
    check_box,
    column,
    label,
    node_selector,
    row,
    say,
    section,
)
from .segment_editor import SegmentEditor

_VIEWS = ("Red", "Green", "Yellow")


class AnnotateTab:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._session = stage, stage.session
        editor = self._session.editor
        self.editor = SegmentEditor(stage)
        self.class_name = qt.QLineEdit()
        self.class_name.setPlaceholderText("Name of a structure")
        self.class_name.returnPressed.connect(lambda: self._add_class())
        self._known, self.remarks = label(), label(style=WARNING_STYLE)
        self.finished = {name: self._finish_box(name) for name in _VIEWS}
        self._confirm = button(
            "I have checked the new classes",
            editor.confirm_classes,
            "This case's background holds none of them",
        )
        complete = button(
            "Case is complete", editor.complete, "All that is unpainted is background", "Shift+D"
        )
        self._suggest = button(
            "Suggest a slice",
            self._session.adviser.next_slice,
            "Goes round the unfinished slices that would teach most",
            "J",
        )
        title = qt.QLabel("The slice is finished in view")
        self._for_case = column(
            row(title, *self.finished.values(), stretched=title),
            row(
                self._suggest,
                button("Use strokes only", editor.use_partial, "Train on the paint; the rest is unknown"),
                complete,
            ),
            self._confirm,
            self._known,
            self.remarks,
            self.editor.widget,
            self._make_more(),
        )
        adding = button("Add class", self._add_class, "To rename or recolour a class, do so to its segment")
        self.widget = column(row(self.class_name, adding), self._for_case, margin=6, top_aligned=True)
        self.keys: dict[str, Callable[[], object]] = {
            "D": self._finish_under_mouse,
            "Shift+D": complete.click,
            "J": self._suggest.click,
        }
        self._is_active = False
        for signal in (editor.changed, self._session.classes.changed, self._session.adviser.changed):
            signal.connect(self._refresh)
        self._refresh()

    def set_active(self, active: bool) -> None:
        if active != self._is_active:
            self._is_active = active
            self.editor.set_active(active)

    def poll(self) -> None:
        """What follows the views and the Segment Editor, which the session knows nothing of."""
        if not self._is_active:
            return
        self.editor.follow_stage()
        annotation = self._stage.annotation
        say(self.remarks, "\n".join(annotation.remarks) if annotation else "")
        for name, box in self.finished.items():
            box.setChecked(self._is_finished(name))
        chosen = next((each for each in self._session.classes.all if each.value == self.editor.value), None)
        self._pieces.setEnabled(chosen is not None)
        self._pieces.setChecked(bool(chosen and chosen.keep_all_pieces))

    def _finish_box(self, view: str) -> Widget:
        tip = "What is unpainted on this view's slice is background (D, with the mouse over a view)"
        return check_box(view, partial(self._finish, view), tip)

    def _make_more(self) -> Widget:
        editor = self._session.editor
        self.other = node_selector("vtkMRMLSegmentationNode", "Segments are matched to classes by name")
        self.revisions: Choice[int] = Choice(tip="Every save is kept")
        self._undo = button("Take back the last mask or prediction", editor.undo_bulk)
        self._pieces = check_box(
            "Keep every piece of the selected class",
            lambda keep: self._session.classes.keep_all_pieces(self.editor.value or 0, keep),
            "Never cut its predictions to their largest piece",
        )
        restore = button(
            "Restore", lambda: editor.restore(self.revisions.value or 0), "Adds it as the latest"
        )
        return section(
            "Other masks and revisions",
            row(self.other, button("Take its segments", self._take_other), stretched=self.other),
            self._undo,
            row(self.revisions.widget, restore, stretched=self.revisions.widget),
            self._pieces,
        )

    def _add_class(self) -> None:
        if added := self._session.classes.add(self.class_name.text.strip() or None):
            self.class_name.clear()
            self._stage.poll()
            self.editor.select(added.value)

    def _slice(self, view: str) -> tuple[int, int]:
        if self._stage.case is None:
            raise UserError("No case is open.", "Open one from the list of cases.")
        return views.slice_in(view, self._stage.case.lattice, self._stage.case.reference)

    def _is_finished(self, view: str) -> bool:
        canvas = self._session.editor.canvas
        try:
            return bool(canvas and canvas.is_finished(*self._slice(view)))
        except UserError:
            return False

    def _finish(self, view: str, finished: bool) -> None:
        with self._session.messages.reporting():
            self._session.editor.finish_slice(*self._slice(view), finished)

    def _finish_under_mouse(self) -> None:
        if view := views.under_mouse():
            self._finish(view, not self._is_finished(view))

    def _take_other(self) -> None:
        with self._session.messages.reporting():
            if self._stage.annotation is None or self.other.currentNode() is None:
                raise UserError("No segmentation is chosen.", "Choose one in the list beside the button.")
            mask = self._stage.annotation.mask_of(self.other.currentNode(), self.editor.value)
            self._session.editor.take_mask(mask)

    def _refresh(self) -> None:
        editor = self._session.editor
        self._for_case.setEnabled(editor.canvas is not None)
        self._known.setText(f"{known_text(self._session)}\n{self._session.adviser.slice_text}".strip())
        self._suggest.setEnabled(self._session.adviser.can_suggest_slice)
        self._confirm.setVisible(bool(editor.uncovered))
        self._undo.setEnabled(editor.can_undo_bulk)
        self.revisions.offer(milestones(editor.history))
