"""Step 2: painting, and saying what is known."""

from functools import partial

from evidential_seg.specs.errors import UserError
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import known_text, milestones
from napari.layers import Labels

from napari_evidential_seg.foreign import mask_on
from napari_evidential_seg.panel.class_list import ClassList
from napari_evidential_seg.panel.controls import Choices, Section, folded, say, text
from napari_evidential_seg.stage import Stage
from napari_evidential_seg.stage.turning import foreign_layers

_TOOLS = {
    "paint": ("Brush", "Paint the chosen class. [ and ] change the size, Ctrl-Z undoes. Key: P"),
    "erase": ("Eraser", "Back to unpainted. Key: E"),
    "fill": ("Bucket", "Fill a closed outline. Key: F"),
    "polygon": ("Polygon", "Click the corners, then press Enter. Key: 3"),
}


class AnnotateStep(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        editor, button = session.editor, self.button
        self.classes = ClassList(session, stage)
        self.add_class = button("Add class", "One for each structure.", self.classes.add_class, narrow=True)
        self.keys["Q"] = stage.brush.choose_next
        self.tools = {
            mode: button(*words, partial(stage.use_tool, mode), checkable=True)
            for mode, words in _TOOLS.items()
        }
        self.fill = button(
            "Fill between slices",
            "Fills each class in between the slices that show it, in this view.",
            self._fill,
            "I",
        )
        self.undo = button(
            "Undo fill", "Takes back the last fill, layer or prediction.", editor.undo_bulk, narrow=True
        )
        self.finish = button(
            "Slice is finished",
            "All that is unpainted on this slice is background.",
            self._finish,
            "D",
            checkable=True,
        )
        self.partial = button(
            "Use strokes only", "Train on what is painted. The rest stays unknown.", editor.use_partial
        )
        self.complete = button(
            "Case is complete",
            "All that is unpainted in this case is background.",
            editor.complete,
            "Shift-D",
            primary=True,
        )
        self.confirm = button(
            "I have checked the new classes",
            "This case's background holds none of them.",
            editor.confirm_classes,
        )
        self.known, self.why = text(role="note"), text(role="note")
        self.suggest = button(
            "Suggest a slice",
            "Goes round the unfinished slices that would teach most.",
            session.adviser.next_slice,
            "J",
            narrow=True,
        )
        self.add(text("Paint", "heading"), self.suggest, self.add_class)
        self.add(self.classes)
        self.add(*self.tools.values())
        self.add(self.fill, self.undo)
        self.add(text("Make it count", "heading"))
        self.add(self.finish, self.partial)
        self.add(self.complete)
        self.add(self.known)
        self.add(self.why)
        self.add(self.confirm)
        self._add_more()
        self.column.addStretch(1)

    def _add_more(self) -> None:
        self.layers, self.target = (
            Choices("Another plugin's labels layer, or a mask from File > Open."),
            Choices("What its labels become."),
        )
        self.revisions = Choices("Every save is kept, but for drafts that later drafts went on from.")
        self.take = self.button("Take", "Paints that layer into the annotation.", self._take, narrow=True)
        self.restore = self.button(
            "Restore",
            "Nothing is lost: the present state stays in the list.",
            lambda: self.session.editor.restore(self.revisions.value),
            narrow=True,
        )
        inner = Section(self.session, self.stage)
        inner.add(self.layers, self.target, self.take)
        inner.add(self.revisions, self.restore)
        self.more = folded("Other layers and earlier revisions", inner)
        self.add(self.more)

    def refresh(self) -> None:
        editor, layer, here = self.session.editor, self.stage.brush.layer, self.stage.planes.file_slice
        canvas, classes = editor.canvas, self.session.classes.all
        ready = bool(canvas and classes)
        self.classes.refresh()
        self.add_class.setEnabled(self.session.project is not None)
        for mode, button in self.tools.items():
            button.setEnabled(ready)
            button.setChecked(bool(layer and layer.mode == mode))
        self.fill.setEnabled(ready and here is not None)
        self.undo.setEnabled(editor.can_undo_bulk)
        self.finish.setEnabled(ready and here is not None)
        self.finish.setChecked(bool(canvas and here and canvas.is_finished(*here)))
        self.partial.setEnabled(ready and bool(canvas and not canvas.whole))
        self.complete.setEnabled(ready)
        self.confirm.setVisible(bool(editor.uncovered))
        self.suggest.setEnabled(self.session.adviser.can_suggest_slice)
        say(self.why, self.session.adviser.slice_text)
        say(self.known, known_text(self.session))
        others = foreign_layers(self.stage.viewer, Labels)
        newest = self.layers.itemText(0)
        self.layers.offer([(each, each.name) for each in reversed(others)] or [(None, "No layer")])
        if self.layers.itemText(0) != newest:  # Or an earlier case's mask would stay chosen.
            self.layers.setCurrentIndex(0)
        each_class = (({"as_class": label.value}, f"as {label.name}") for label in classes)
        self.target.offer([(None, "by value"), *each_class, ({"add_classes": True}, "with new classes")])
        self.take.setEnabled(bool(canvas and others))
        self.revisions.offer(milestones(editor.history) or [(None, "No revision yet")])
        self.restore.setEnabled(bool(editor.history))

    def _slice(self) -> tuple[int, int]:
        if (here := self.stage.planes.file_slice) is None:
            raise UserError("No slice of this case is shown.", "Choose the axial, coronal or sagittal view.")
        return here

    def _fill(self) -> None:
        self.session.editor.fill_between(self._slice()[0])

    def _finish(self) -> None:
        if canvas := self.session.editor.canvas:
            self.session.editor.finish_slice(*self._slice(), not canvas.is_finished(*self._slice()))

    def _take(self) -> None:
        if canvas := self.session.editor.canvas:
            how = self.target.value or {"add_classes": not self.session.classes.all}
            self.session.editor.take_mask(mask_on(self.layers.value, canvas.grid), **how)
            self.layers.value.visible = False
