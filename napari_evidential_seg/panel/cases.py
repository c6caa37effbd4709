"""Step 1: the project and its cases."""

from pathlib import Path

from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import training_text
from qtpy.QtWidgets import QFileDialog, QMenu

from napari_evidential_seg.panel.case_table import CaseTable
from napari_evidential_seg.panel.controls import Section, say, text, tooltip
from napari_evidential_seg.panel.forms import FolderForm, LayerForm
from napari_evidential_seg.panel.suggested import Suggested
from napari_evidential_seg.stage import Stage

_WELCOME = (
    "Drop a folder of scans here, or a project that you began earlier.\n\n"
    "NIfTI, DICOM, NRRD, MetaImage and TIFF are read as they are and never changed. "
    "Your work is saved in a project folder beside them.\n\n"
    "No scans at hand? File > Open Sample > Generated cohort."
)


class CasesStep(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        self.open = self.button("Open folder…", "A project, or a folder of scans.", self._open)
        self.new = self.button(
            "New…", "A project from scans and any masks.", lambda: FolderForm(self, session, new=True)
        )
        self.more = self.button("Add", "More scans or masks, and mending the list.", lambda: None)
        menu = QMenu(self.more)
        self.add_files = menu.addAction("Scans or masks…", lambda: FolderForm(self, session, new=False))
        self.add_layer = menu.addAction(
            "An image that is open in napari…", lambda: LayerForm(self, session, stage.viewer)
        )
        self.more.setMenu(menu)
        self.add(self.open, self.new, self.more)
        self.summary, self.problems = text(role="note"), text()
        self.table = CaseTable(session)
        self.relink = self.button("Find moved scans…", "Name the folder where they are now.", self._relink)
        self.remove = self.button("Take off the list", "No scan or annotation is deleted.", self._remove)
        self.add(self.summary)
        self.suggested = Suggested(session, stage, "cases", "All cases")
        self.add(*self.suggested.switch)
        self.add(self.table, self.suggested, stretch=100)
        self.add(self.problems)
        self.add(self.relink, self.remove)
        self.column.addStretch(1)
        self.table.selectionModel().selectionChanged.connect(lambda *_: self.refresh())

    def refresh(self) -> None:
        project, row = self.session.project, self.session.cases.rows.get(self.table.selected or "")
        say(self.summary, f"{project.root.name}: {training_text(self.session)}" if project else _WELCOME)
        self.summary.setToolTip(tooltip(str(project.root)) if project else "")
        self.add_files.setEnabled(project is not None)
        self.suggested.refresh()
        self.table.setVisible(project is not None and not self.suggested.is_on)
        problems = [f"{each.cause} {each.remedy}" for each in row.problems] if row else []
        say(self.problems, problems)
        self.relink.setVisible(bool(problems))
        self.remove.setVisible(bool(problems))

    def _open(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A project, or a folder of scans"):
            self.session.open_folder(Path(folder))

    def _relink(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Where the scans are now"):
            self.session.relink(Path(folder))

    def _remove(self) -> None:
        if name := self.table.selected:
            self.session.remove_case(name)
