"""Step 6: handing on masks, the model or a report, and applying a model to any volume in the scene."""

from pathlib import Path

import qt
from evidential_seg.workbench.exporting import FORMATS, MODEL_SUFFIX
from evidential_seg.workbench.session import Session

from ..install import dependencies
from ..scene.geometry import volume_of
from .controls import Choice, ask_file, ask_folder, button, column, label, row, section
from .engine_box import EngineBox
from .pickers import ChannelPickers


class ExportTab:
    def __init__(self, session: Session, engine: EngineBox) -> None:
        self._session, self._engine = session, engine
        self._file: Path | None = None
        self._file_channels: tuple[str, ...] = ()
        self.format = Choice([(str(key), title) for key, title in FORMATS.items()])
        self._exporting = row(
            self.format.widget,
            button("Export…", self._export),
            button("Report", self._report, "One page on the cohort, the model and the volumes"),
            stretched=self.format.widget,
        )
        self._model, self.pickers, self._busy = label(), ChannelPickers(), qt.QProgressBar()
        self._busy.setRange(0, 0)
        self._latest = button("Project's model", lambda: self._use(None, ()))
        self._apply = button("Apply", self._start, "Adds the prediction to the scene, and to no project")
        self._running = row(self._busy, button("Cancel", session.applier.cancel), stretched=self._busy)
        applying = section(
            "Apply a model to a volume in the scene",
            self._model,
            row(button("Model file…", self._choose_file), self._latest),
            self.pickers.widget,
            self._apply,
            self._running,
            collapsed=False,
        )
        self.widget = column(self._exporting, applying, margin=6, top_aligned=True)
        for signal in (session.project_changed, session.training.changed, session.applier.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _export(self) -> None:
        if self.format.value == "dicom-seg" and not dependencies.ensure(dependencies.DICOM_SEG, "DICOM SEG"):
            return
        if folder := ask_folder(self.widget, "Choose a folder to export to"):
            self._session.export(self.format.value or "", folder)

    def _report(self) -> None:
        if dependencies.ensure(dependencies.REPORT, "The report"):
            self._session.report(lambda page: qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(page))))

    def _choose_file(self) -> None:
        path = ask_file(self.widget, "Choose a model", f"Models (*{MODEL_SUFFIX})")
        if path and (model := self._session.applier.describe(path)):
            self._use(path, model.channels)

    def _use(self, file: Path | None, channels: tuple[str, ...]) -> None:
        self._file, self._file_channels = file, channels
        self._refresh()

    def _start(self) -> None:
        with self._session.messages.reporting():
            nodes = list(self.pickers.chosen().values())
            if self._engine.require():
                self._session.applier.start(self._file, nodes[0].GetName(), list(map(volume_of, nodes)))

    def _refresh(self) -> None:
        latest, is_live = self._session.training.model, self._session.applier.is_live
        channels = self._file_channels or (latest.channels if latest else ())
        name = self._file.name if self._file else "the project's" if latest else "none yet"
        self._model.setText(f"Model: {name}")
        self._exporting.setEnabled(self._session.project is not None)
        self._latest.setEnabled(bool(self._file and latest))
        self.pickers.ask_for(channels)
        self._apply.setEnabled(bool(channels) and not is_live)
        self._running.setVisible(is_live)
