"""Step 5: how good the models are. One table at a time, each with its own controls."""

from typing import Any

import qt
from evidential_seg.specs.request import DEFAULT_MINUTES
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import job_text
from evidential_seg.workbench.session.quality import PAGES
from evidential_seg.workbench.session.tables import Line, Table

from .controls import Choice, Widget, button, column, label, minutes_box, row, say
from .train import TrainTab

_WIDEST_COLUMN = 220


class TableView:
    def __init__(self) -> None:
        self.table = Table("")
        self._items: list[Widget] = []
        self.widget = qt.QTreeWidget()
        self.widget.setRootIsDecorated(False)
        self.widget.setAlternatingRowColors(True)
        self.widget.setSelectionMode(qt.QAbstractItemView.ExtendedSelection)

    @property
    def selected(self) -> list[Line]:
        return [line for line, item in zip(self.table.lines, self._items, strict=True) if item.isSelected()]

    def draw(self, table: Table) -> None:
        """A line that is still there stays selected."""
        self.widget.setVisible(bool(table.lines))
        if (table.columns, table.lines) == (self.table.columns, self.table.lines):
            return
        kept, self.table = [line.identity for line in self.selected], table
        self.widget.blockSignals(True)
        self.widget.clear()
        self.widget.setColumnCount(0)  # Forgets the widths.
        self.widget.setColumnCount(len(table.columns))
        self.widget.setHeaderLabels(list(table.columns))
        self._items = [qt.QTreeWidgetItem() for _ in table.lines]
        for item, line in zip(self._items, table.lines, strict=True):
            for number, words in enumerate(line.cells):
                item.setText(number, words)
            self.widget.addTopLevelItem(item)
            item.setSelected(line.identity in kept)
        self.widget.blockSignals(False)
        for number in range(len(table.columns) - 1):  # The last takes what is left.
            self.widget.resizeColumnToContents(number)
            self.widget.setColumnWidth(number, min(self.widget.columnWidth(number) + 16, _WIDEST_COLUMN))


class QualityTab:
    def __init__(self, session: Session, train: TrainTab) -> None:
        self._session, self._train = session, train
        self._is_active = False
        self.pages = qt.QTabBar()
        for number, (title, tip) in enumerate(PAGES.values()):
            self.pages.addTab(title)
            self.pages.setTabToolTip(number, tip)
        self.lead, self.view, self.below, self.state = label(), TableView(), label(), label()
        self._job = row(self.state, button("Stop", session.training.stop), stretched=self.state)
        self._controls = {
            "patients": self._for_patients(),
            "runs": self._for_runs(),
            "compare": self._for_comparing(),
            "regions": self._for_regions(),
        }
        parts = (self.pages, self.lead, self.view.widget, self.below, *self._controls.values(), self._job)
        self.widget = column(*parts, margin=6, top_aligned=True, stretched=self.view.widget)
        self.pages.currentChanged.connect(lambda: self.set_active(self._is_active))
        self.view.widget.itemSelectionChanged.connect(lambda: self._refresh())
        for part in (session.quality, session.training, session.cases, session.classes):
            part.changed.connect(self._refresh)
        self._refresh()

    @property
    def _page(self) -> str:
        return list(PAGES)[self.pages.currentIndex]

    def set_active(self, active: bool) -> None:
        self._is_active = active
        self._session.quality.show(self._page if active else None)

    def _chosen(self) -> list[Any]:
        return [line.key for line in self.view.selected]

    def _for_patients(self) -> Widget:
        quality = self._session.quality
        self._set_aside, self._put_back, self._join, self._split = (
            button(title, lambda verb=verb: verb(self._chosen()), tip)  # type: ignore[misc]
            for title, verb, tip in (
                ("Set aside", quality.set_aside, "All scans of the selected patients"),
                ("Put back", quality.put_back, "Training may use them again"),
                ("Same patient", quality.join, "The selected rows show one person"),
                ("Different patients", quality.split, "Each case of the selected rows shows another person"),
            )
        )
        at_random = button("One at random", lambda: quality.set_aside([]), "Sets one more aside")
        return column(row(self._set_aside, at_random, self._put_back), row(self._join, self._split))

    def _for_runs(self) -> Widget:
        training = self._session.training
        self._use = self._train.job_button(
            "Use this model",
            lambda: training.use_model(*self._chosen()),
            "Predicts the cases with the selected run's model, and trains on from it. No run is deleted",
        )
        self._score = self._train.job_button(
            "Score runs", training.validate, "On the cases that are set aside"
        )
        return row(self._use, self._score)

    def _for_comparing(self) -> Widget:
        self.rivals: Choice[tuple[str, ...]] = Choice(tip="What to compare")
        minutes = minutes_box(" minutes each", DEFAULT_MINUTES)
        self._compare = self._train.job_button(
            "Start",
            lambda: self._session.training.compare(self.rivals.value or (), **self._train.request(minutes)),
            "Device, seed and steps are under Train. It goes on if you close Slicer",
        )
        return column(self.rivals.widget, row(minutes, self._compare))

    def _for_regions(self) -> Widget:
        self.name, self.classes = qt.QLineEdit(), qt.QListWidget()
        self._offered: object = None
        self.name.setPlaceholderText("Its name")
        self.name.returnPressed.connect(lambda: self._define())
        self.classes.setToolTip("Tick the classes that make up the region")
        self.classes.setMaximumHeight(90)
        self._remove = button("Remove", lambda: self._session.quality.remove_regions(self._chosen()))
        define = button("Define", self._define, "A region of that name is replaced")
        return column(self.classes, row(self.name, define, self._remove, stretched=self.name))

    def _define(self) -> None:
        values = enumerate(self._session.classes.values)
        ticked = [
            value for number, value in values if self.classes.item(number).checkState() == qt.Qt.Checked
        ]
        if self._session.quality.define_region(self.name.text, ticked):
            self.name.clear()

    def _refresh(self) -> None:
        session, training, table = self._session, self._session.training, self._session.quality.table
        self.view.draw(table)
        selected = self.view.selected
        say(self.lead, table.lead)
        say(self.below, table.below(selected))
        for page, controls in self._controls.items():
            controls.setVisible(page == self._page and session.project is not None)
        for each in (self._set_aside, self._put_back, self._split, self._remove):
            each.setEnabled(bool(selected))
        self._join.setEnabled(len(selected) > 1)
        self._use.setEnabled(len(selected) == 1 and training.can_train)
        self._score.setEnabled(training.model is not None and training.can_train)
        self._compare.setEnabled(training.can_train)
        self.rivals.offer(training.rivals)
        self.state.setText(job_text(session))
        self._job.setVisible(session.quality.shows_job)
        if session.classes.all != self._offered:
            self._offered = session.classes.all
            self.classes.clear()
            self.classes.addItems([each.name for each in session.classes.all])
            for number in range(self.classes.count):
                self.classes.item(number).setCheckState(qt.Qt.Unchecked)
