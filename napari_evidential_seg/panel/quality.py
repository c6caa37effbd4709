"""Step 5: how good the models are. One table at a time, each with its own controls."""

from functools import partial
from typing import Any

from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import job_text
from evidential_seg.workbench.session.quality import PAGES
from evidential_seg.workbench.session.tables import Line, Table
from qtpy.QtCore import Qt
from qtpy.QtGui import QHideEvent, QResizeEvent, QShowEvent
from qtpy.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
)

from napari_evidential_seg.panel.case_table import style_as_list
from napari_evidential_seg.panel.controls import Choices, Section, minutes_box, say, swatch, text
from napari_evidential_seg.panel.train import TrainStep
from napari_evidential_seg.stage import Stage

_CLASSES_SHOWN = 4
_WIDEST_COLUMN = 190


class TableView(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table("")
        style_as_list(self)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(100)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setResizeContentsPrecision(30)

    @property
    def selected(self) -> list[Line]:
        return [self.table.lines[index.row()] for index in self.selectionModel().selectedRows()]

    def draw(self, table: Table) -> None:
        """A line that is still there stays selected."""
        self.setVisible(bool(table.lines))
        if (table.columns, table.lines) == (self.table.columns, self.table.lines):
            return
        kept = [line.identity for line in self.selected]
        self.clearSelection()
        self.table, height = table, self.fontMetrics().lineSpacing()
        self.setColumnCount(len(table.columns))
        self.setHorizontalHeaderLabels(list(table.columns))
        self.setRowCount(len(table.lines))
        for row, line in enumerate(table.lines):
            self.setRowHeight(row, height * max(cell.count("\n") + 1 for cell in line.cells) + 6)
            for column, words in enumerate(line.cells):
                self.setItem(row, column, item := QTableWidgetItem(words))
                item.setSelected(line.identity in kept)
        self._spread()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._spread()

    def _spread(self) -> None:
        """The columns share what room is spare. If there is none, the table scrolls."""
        header = self.horizontalHeader()
        widths = [
            min(max(self.sizeHintForColumn(each), header.sectionSizeHint(each)), _WIDEST_COLUMN)
            for each in range(self.columnCount())
        ]
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + max(self.viewport().width() - sum(widths), 0) // len(widths))


class QualityStep(Section):
    def __init__(self, session: Session, stage: Stage, train: TrainStep) -> None:
        super().__init__(session, stage)
        self._train, self.page = train, next(iter(PAGES))
        self.pages = {
            page: self.button(*words, partial(self._turn_to, page), checkable=True)
            for page, words in PAGES.items()
        }
        self.lead, self.view, self.below, self.state = text(), TableView(), text(role="note"), text()
        self.view.itemSelectionChanged.connect(stage.changed.emit)
        self.stop = self.button("Stop", "What is done so far is kept.", session.training.stop, narrow=True)
        self._controls = {
            "patients": self._for_patients(),
            "runs": self._for_runs(),
            "compare": self._for_comparing(),
            "regions": self._for_regions(),
        }
        self.add(*self.pages.values())
        self.add(self.lead)
        self.column.addWidget(self.view, 100)
        self.add(self.below)
        self.add(*self._controls.values())
        self.add(self.state, self.stop)
        self.column.addStretch(1)

    def refresh(self) -> None:
        training, table = self.session.training, self.session.quality.table
        self.view.draw(table)
        say(self.lead, table.lead)
        say(self.below, table.below(self.view.selected))
        for page, button in self.pages.items():
            button.setChecked(page == self.page)
        for page, controls in self._controls.items():
            controls.setVisible(page == self.page and self.session.project is not None)
        selected = len(self.view.selected)
        for button in (self.set_aside, self.put_back, self.split, self.remove):
            button.setEnabled(selected > 0)
        self.join.setEnabled(selected > 1)
        self.use.setEnabled(selected == 1 and training.can_train)
        self.score.setEnabled(training.model is not None and training.can_train)
        self.compare.setEnabled(training.can_train)
        self.rivals.offer(training.rivals)
        shows_job = self.session.quality.shows_job
        say(self.state, job_text(self.session) if shows_job else "")
        self.stop.setVisible(shows_job)
        self._offer_classes()

    def showEvent(self, event: QShowEvent) -> None:
        self.session.quality.show(self.page)

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.quality.show(None)

    def _turn_to(self, page: str) -> None:
        self.page = page
        self.session.quality.show(page)
        self.refresh()

    def _chosen(self) -> list[Any]:
        return [line.key for line in self.view.selected]

    def _group(self) -> Section:
        group = Section(self.session, self.stage)
        group.column.setContentsMargins(0, 0, 0, 0)
        return group

    def _for_patients(self) -> Section:
        group, quality, button = self._group(), self.session.quality, self.button
        self.set_aside = button(
            "Set aside", "All scans of the selected patients.", lambda: quality.set_aside(self._chosen())
        )
        self.at_random = button("One at random", "Sets one more aside.", lambda: quality.set_aside([]))
        self.put_back = button(
            "Put back", "Training may use them again.", lambda: quality.put_back(self._chosen())
        )
        self.join = button(
            "Same patient", "The selected rows show one person.", lambda: quality.join(self._chosen())
        )
        self.split = button(
            "Different patients",
            "Each case of the selected rows shows another person.",
            lambda: quality.split(self._chosen()),
        )
        group.add(self.set_aside, self.at_random, self.put_back)
        group.add(self.join, self.split)
        return group

    def _for_runs(self) -> Section:
        group, training = self._group(), self.session.training
        self.use = self.button(
            "Use this model",
            "Predicts the cases with the selected run's model, and trains on from it. No run is deleted.",
            lambda: training.use_model(*self._chosen()),
        )
        self.score = self.button("Score runs", "On the cases that are set aside.", training.validate)
        group.add(self.use, self.score)
        return group

    def _for_comparing(self) -> Section:
        group, self.rivals = self._group(), Choices("What to compare.")
        self.minutes = minutes_box(" min each", "For each method. Device, seed and steps are under Train.")
        self.compare = self.button(
            "Start",
            "It goes on if you close napari.",
            lambda: self.session.training.compare(self.rivals.value, **self._train.request(self.minutes)),
            primary=True,
        )
        group.add(self.rivals)
        group.add(self.minutes, self.compare)
        return group

    def _for_regions(self) -> Section:
        group, self.name, self.classes = self._group(), QLineEdit(placeholderText="Its name"), QListWidget()
        self._offered: object = None
        self.classes.setToolTip("Click each class of the region.")
        self.classes.setSelectionMode(QAbstractItemView.SelectionMode.MultiSelection)
        self.classes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.define = self.button("Define", "A region of that name is replaced.", self._define, narrow=True)
        self.name.returnPressed.connect(self.define.click)
        self.remove = self.button(
            "Remove",
            "The selected regions.",
            lambda: self.session.quality.remove_regions(self._chosen()),
            narrow=True,
        )
        group.add(text("New region: click its classes", "heading"))
        group.add(self.classes)
        group.add(self.name, self.define, self.remove)
        return group

    def _offer_classes(self) -> None:
        if (classes := self.session.classes.all) != self._offered:
            self._offered = classes
            self.classes.clear()
            for label in classes:
                self.classes.addItem(QListWidgetItem(swatch(label.colour), label.name))
            self.classes.setFixedHeight(
                self.classes.sizeHintForRow(0) * min(len(classes), _CLASSES_SHOWN) + 8
            )

    def _define(self) -> None:
        values = [self.session.classes.values[index.row()] for index in self.classes.selectedIndexes()]
        if self.session.quality.define_region(self.name.text(), values):
            self.name.clear()
            self.classes.clearSelection()
