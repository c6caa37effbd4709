"""The classes to paint with. A click chooses one, and a double click renames it."""

from evidential_seg.specs.classes import LabelClass
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.canvas import STROKE_COLOUR, STROKE_NAME
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QListWidget, QListWidgetItem, QMenu

from napari_evidential_seg.panel.controls import swatch
from napari_evidential_seg.stage import Stage

_ROWS_SHOWN = 5


class ClassList(QListWidget):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__()
        self._session, self._stage = session, stage
        self._shown: tuple[LabelClass, ...] | None = None
        self.setToolTip("Click to paint, double-click to rename, right-click for more. Q goes round them.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._menu)
        self.itemClicked.connect(self._choose)
        self.itemChanged.connect(self._rename)

    def refresh(self) -> None:
        classes, values = self._session.classes.all, self._stage.brush.values
        if classes != self._shown:
            self._shown = classes
            self.clear()
            for label in classes:
                item = QListWidgetItem(swatch(label.colour), label.name)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                self.addItem(item)
            self.addItem(QListWidgetItem(swatch(STROKE_COLOUR), f"{STROKE_NAME} stroke"))
            self.setFixedHeight(self.sizeHintForRow(0) * min(self.count(), _ROWS_SHOWN) + 8)
        if self._stage.brush.value in values and self.state() != QListWidget.State.EditingState:
            self.setCurrentRow(values.index(self._stage.brush.value))

    def add_class(self) -> None:
        if self._session.classes.add():
            self.refresh()
            item = self.item(self.count() - 2)
            self._choose(item)
            self.editItem(item)

    def _choose(self, item: QListWidgetItem) -> None:
        brush = self._stage.brush
        if brush.layer and self.row(item) < len(brush.values):
            brush.choose(brush.values[self.row(item)])
            self._stage.use_tool(brush.layer.mode if brush.layer.mode in ("fill", "polygon") else "paint")

    def _rename(self, item: QListWidgetItem) -> None:
        self._session.classes.rename(self._session.classes.values[self.row(item)], item.text())
        self._shown = None  # Also puts the old name back if the new one was refused.
        self._stage.changed.emit()

    def _menu(self, point: QPoint) -> None:
        classes, row = self._session.classes, self.indexAt(point).row()
        if not 0 <= row < len(classes.all):
            return
        label, menu = classes.all[row], QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Rename", lambda: self.editItem(self.item(row)))
        menu.addAction("Colour…", lambda: self._recolour(label))
        keep = menu.addAction(
            "Keep all predicted pieces",
            lambda: classes.keep_all_pieces(label.value, not label.keep_all_pieces),
        )
        keep.setCheckable(True)
        keep.setChecked(label.keep_all_pieces)
        menu.popup(self.viewport().mapToGlobal(point))

    def _recolour(self, label: LabelClass) -> None:
        if (colour := QColorDialog.getColor(QColor(label.colour), self)).isValid():
            self._session.classes.recolour(label.value, colour.name())
