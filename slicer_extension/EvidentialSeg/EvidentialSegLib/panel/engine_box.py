"""Building the engine's environment, or naming one. Slicer's own Python never runs a job."""

from collections.abc import Callable
from pathlib import Path

import qt
import slicer
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.version import VERSION
from evidential_seg.workbench.session import Session

from .. import engine
from ..install import bundle, dependencies
from .controls import ask_file, button, label, row, section

PYTHON_SETTING = f"EvidentialSeg/{VERSION}/EnginePython"
"""Holds only an interpreter that passed the check, and for this release."""


class EngineBox:
    def __init__(self, session: Session, on_missing: Callable[[], object]) -> None:
        self._session, self._on_missing = session, on_missing
        self.preparation: engine.Preparation | None = None
        self._state, self._progress = label(), qt.QProgressBar()
        self._starters = row(
            button("Build engine…", self._build, "Downloads Python and torch into a folder of their own"),
            button("Use a Python…", self._choose, "One in which napari-evidential-seg is installed"),
        )
        self._running = row(self._progress, button("Cancel", self.cancel), stretched=self._progress)
        self._use(qt.QSettings().value(PYTHON_SETTING) or "")
        self.widget = section("Engine", self._state, self._starters, self._running, collapsed=self.is_ready)
        self._refresh()

    @property
    def is_ready(self) -> bool:
        return self.preparation is None and Path(self._session.interpreter.python).is_file()

    def require(self) -> bool:
        if not self.is_ready:
            self.widget.collapsed = False
            self._on_missing()
            self._session.messages.fail(
                UserError("The engine is not set up yet.", "Under Engine, build it or name a Python.")
            )
        return self.is_ready

    def poll(self) -> None:
        if (preparation := self.preparation) is None:
            return
        try:
            if preparation.poll():
                self.preparation = None
                qt.QSettings().setValue(PYTHON_SETTING, str(preparation.python))
                self._use(preparation.python)
                self._session.messages.tell(f"The engine is ready: {preparation.output()}.")
        except UserError as error:
            self.preparation = None
            self._session.messages.fail(error)
        self._refresh()

    def cancel(self) -> None:
        if self.preparation:
            self.preparation.cancel()
        self.preparation = None
        self._refresh()

    def _use(self, python: str | Path) -> None:
        missing = engine.default_folder() / "not-built"
        self._session.interpreter = Interpreter(python or missing, slicer.util.startupEnvironment())

    def _build(self) -> None:
        folder = engine.default_folder()
        question = (
            f"This downloads a torch that fits this computer, and Python if there is none, to {folder}. "
            "With an NVIDIA GPU that is several gigabytes. Go on?"
        )
        if not slicer.util.confirmOkCancelDisplay(question, windowTitle="Evidential Seg"):
            return
        with self._session.messages.reporting():
            if dependencies.ensure(dependencies.UV, "Building the engine"):
                # One that is built anew is unfit until it is checked.
                if Path(self._session.interpreter.python).is_relative_to(folder):
                    qt.QSettings().remove(PYTHON_SETTING)
                    self._use("")
                self.preparation = engine.build(
                    folder, bundle.engine_requirement(), slicer.util.startupEnvironment()
                )
        self._refresh()

    def _choose(self) -> None:
        if python := ask_file(self.widget, "Choose the Python program of an environment with Evidential Seg"):
            with self._session.messages.reporting():
                self.preparation = engine.check(
                    python, engine.default_folder(), slicer.util.startupEnvironment()
                )
        self._refresh()

    def _refresh(self) -> None:
        preparation = self.preparation
        self._starters.setVisible(preparation is None)
        self._running.setVisible(preparation is not None)
        if preparation:
            self._progress.setRange(0, len(preparation.steps))
            self._progress.setValue(preparation.done)
            self._progress.setFormat(preparation.title)
            self._state.setText(preparation.output())
        elif self.is_ready:
            self._state.setText(f"Jobs run in {self._session.interpreter.python}.")
        else:
            self._state.setText("Training needs torch, which gets a Python of its own outside Slicer.")
