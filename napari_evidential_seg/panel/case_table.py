"""A sortable table of cases. Its cells live in Qt, so scrolling runs no Python."""

from collections.abc import Iterable

from evidential_seg.workbench.overview import CaseState
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.case_list import dice_text, state_text
from qtpy.QtCore import QSortFilterProxyModel, Qt
from qtpy.QtGui import QStandardItem, QStandardItemModel
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from napari_evidential_seg.panel.controls import tooltip

_COLUMNS = {"Case": 0, "State": 78, "Est. Dice": 72, "⚠": 28}
_SORT = Qt.ItemDataRole.UserRole


class CaseTable(QTableView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._cells: dict[str, list[QStandardItem]] = {}
        self._model = QStandardItemModel(0, len(_COLUMNS), self)
        self._model.setHorizontalHeaderLabels(list(_COLUMNS))
        self._model.horizontalHeaderItem(2).setToolTip("The model's own guess at its quality, from 0 to 1.")
        self._model.horizontalHeaderItem(3).setToolTip("Problems. Select a case to read its own.")
        self._sorted = QSortFilterProxyModel(self)
        self._sorted.setSourceModel(self._model)
        self._sorted.setSortRole(_SORT)
        self.setModel(self._sorted)
        style_as_list(self)
        for column, width in enumerate(_COLUMNS.values()):
            if width:
                self.setColumnWidth(column, width)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.clicked.connect(self._open)
        self.activated.connect(self._open)
        session.cases.changed.connect(self._update)
        session.scans.opened.connect(self._select_open)

    @property
    def selected(self) -> str | None:
        return next((index.data() for index in self.selectionModel().selectedRows()), None)

    def order(self) -> list[str]:
        return [self._sorted.index(row, 0).data() for row in range(self._sorted.rowCount())]

    def _open(self, *_: object) -> None:
        if self.selected in self._session.cases.names:
            self._session.scans.open(self.selected)

    def _update(self, names: Iterable[str]) -> None:
        rows, added = self._session.cases.rows, False
        if not rows:
            self._model.setRowCount(0)
            self._cells.clear()
        for name in names:
            if name in rows and name in self._cells:
                _fill(self._cells[name], rows[name])
            elif name in rows:
                self._cells[name], added = [QStandardItem() for _ in _COLUMNS], True
                _fill(self._cells[name], rows[name])
                self._model.appendRow(self._cells[name])
            elif name in self._cells:
                self._model.removeRow(self._cells.pop(name)[0].row())
        if added:
            self._select_open()

    def _select_open(self) -> None:
        if cells := self._cells.get(self._session.scans.name or ""):
            self.selectRow(self._sorted.mapFromSource(cells[0].index()).row())


def style_as_list(table: QTableView) -> None:
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Keys stay with the viewer after a click.
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setHighlightSections(False)


def _fill(cells: list[QStandardItem], row: CaseState) -> None:
    dice, state = row.estimated_dice, state_text(row)
    texts = row.name, state, dice_text(row), "⚠" if row.problems else ""
    keys = row.name.casefold(), state, 2.0 if dice is None else dice, -len(row.problems)
    for cell, words, key in zip(cells, texts, keys, strict=True):
        cell.setText(words)
        cell.setData(key, _SORT)
    if row.problems or cells[-1].toolTip():
        cells[-1].setToolTip(tooltip("\n".join(map(str, row.problems))) if row.problems else "")
