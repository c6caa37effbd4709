"""Step 1: the project, its cases, and adding more from folders or from the scene."""

import html
from collections.abc import Callable
from pathlib import Path

import qt
import slicer
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.case_list import dice_text, state_text

from ..scene.geometry import source_of
from .controls import (
    WARNING_STYLE,
    Widget,
    ask_folder,
    button,
    column,
    form,
    label,
    row,
    say,
    section,
)
from .import_options import ImportOptions
from .pickers import ChannelPickers
from .suggested import Suggested

_COLUMNS = ("Case", "State", "Est. Dice", "Problem")


class CasesTab:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._items: dict[str, Widget] = {}
        self._path, self._problems = label(), label(style=WARNING_STYLE)
        self.options = ImportOptions()
        self.table = self._make_table()
        self.suggested = Suggested(session, "cases", self.table)
        self._for_project = row(
            self._folder_button("Add masks…", "Choose a folder of masks", self._add_masks),
            self._folder_button("Relink…", "Choose the folder to which the scans have moved", session.relink),
            button("Remove case", self._remove, "Takes the row out. No scan or annotation is deleted"),
        )
        opening = row(
            self._folder_button(
                "Open folder…", "Choose a project, or scans to add to one", self._open_folder
            ),
            self._folder_button("New project…", "Choose an empty folder for the project", session.create),
            button("Sample data", self._open_sample, "A project of generated scans, ready to train"),
        )
        self.widget = column(
            opening,
            row(self._path, self.suggested.switch, stretched=self._path),
            self.suggested.widget,
            self._for_project,
            self._problems,
            self._make_scene_section(),
            section("How to read files", self.options.widget),
            margin=6,
        )
        session.project_changed.connect(self._show_project)
        session.cases.changed.connect(self._show_rows)
        session.scans.opened.connect(self._show_current)
        self._show_project()

    def order(self) -> list[str]:
        """As the table is sorted."""
        return [self.table.topLevelItem(n).text(0) for n in range(self.table.topLevelItemCount)]

    def _make_table(self) -> Widget:
        table = qt.QTreeWidget()
        table.setHeaderLabels(list(_COLUMNS))
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setAlternatingRowColors(True)
        table.setMinimumHeight(180)
        for number, width in enumerate((140, 80, 80, 70)):
            table.setColumnWidth(number, width)
        table.headerItem().setToolTip(2, "The model's own guess at its Dice, not a measurement")
        table.sortByColumn(0, qt.Qt.AscendingOrder)
        table.itemClicked.connect(lambda item: self._pick(item.text(0)))
        table.itemActivated.connect(lambda item: self._pick(item.text(0)))
        return table

    def _make_scene_section(self) -> Widget:
        self.pickers, self.case_name, self.channel_count = ChannelPickers(), qt.QLineEdit(), qt.QSpinBox()
        self.case_name.setPlaceholderText("The first volume's name")
        self.channel_count.setRange(1, 8)
        self.channel_count.valueChanged.connect(lambda: self._ask_for_channels())
        return section(
            "Add a case from the scene",
            form(("Case name", self.case_name), ("Channels", self.channel_count)),
            self.pickers.widget,
            button("Add case", self._add_from_scene, "For volumes from Add Data or the DICOM browser"),
        )

    def _folder_button(self, text: str, title: str, action: Callable[[Path], object]) -> Widget:
        def choose() -> None:
            if folder := ask_folder(self.widget, title):
                with self._session.messages.reporting():
                    action(folder)

        return button(text, choose, title)

    def _open_folder(self, folder: Path) -> None:
        self._session.open_folder(folder, **self.options.values())

    def _open_sample(self) -> None:
        self._session.open_sample(Path.home() / ".evidential-seg")

    def _add_masks(self, folder: Path) -> None:
        self._session.add(labels=folder, **self.options.values())

    def _add_from_scene(self) -> None:
        session = self._session
        with session.messages.reporting():
            nodes = self.pickers.chosen()
            name = self.case_name.text.strip() or next(iter(nodes.values())).GetName()
            channels = {channel: source_of(node) for channel, node in nodes.items()}
            if not session.project and (
                folder := ask_folder(self.widget, "Choose an empty folder for the project")
            ):
                session.create(folder)
                session.settle()
            if session.project:
                session.add_volumes(name, channels)
                self.case_name.clear()

    def _remove(self) -> None:
        item = self.table.currentItem()
        if item and slicer.util.confirmOkCancelDisplay("Remove the selected case from the project?"):
            self._session.remove_case(item.text(0))

    def _ask_for_channels(self) -> None:
        fixed = self._session.project.cases.channels() if self._session.project else ()
        self.channel_count.setEnabled(not fixed)
        if fixed:
            self.channel_count.setValue(len(fixed))
        count = self.channel_count.value
        self.pickers.ask_for(
            fixed or (["image"] if count == 1 else [f"channel{n + 1}" for n in range(count)])
        )

    def _pick(self, name: str) -> None:
        self._show_problems(name)
        if name in self._session.cases.names:
            self._session.scans.open(name)

    def _show_project(self) -> None:
        project = self._session.project
        self._path.setText(f"Project: {project.root}" if project else "No project is open.")
        self._for_project.setEnabled(project is not None)
        self._ask_for_channels()
        self._show_current()

    def _show_rows(self, names: list[str]) -> None:
        was_empty = not self._items
        self.table.setSortingEnabled(False)
        for name in names:
            state = self._session.cases.rows.get(name)
            if state is None:
                self.table.takeTopLevelItem(self.table.indexOfTopLevelItem(self._items.pop(name)))
                continue
            if name not in self._items:
                self._items[name] = qt.QTreeWidgetItem()
                self.table.addTopLevelItem(self._items[name])
            problem = " ".join(each.cause for each in state.problems)
            for number, text in enumerate((name, state_text(state), dice_text(state), problem)):
                self._items[name].setText(number, text)
            self._items[name].setToolTip(3, problem and f"<p>{html.escape(problem)}</p>")
        self.table.setSortingEnabled(True)
        if was_empty:
            self._ask_for_channels()
        if self._session.scans.name in names:
            self._show_current()

    def _show_current(self) -> None:
        name = self._session.scans.name or ""
        if name in self._items:
            self.table.setCurrentItem(self._items[name])
        self._show_problems(name)

    def _show_problems(self, name: str) -> None:
        state = self._session.cases.rows.get(name)
        say(self._problems, "\n".join(map(str, state.problems if state else ())))
