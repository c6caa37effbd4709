"""Step 3: how long to train, and how it goes."""

from collections.abc import Callable

import qt
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.request import DEFAULT_MINUTES
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import training_text
from evidential_seg.workbench.session.monitor import DEVICES

from .controls import (
    WARNING_STYLE,
    Choice,
    Widget,
    button,
    column,
    form,
    label,
    row,
    say,
    section,
)
from .curves import Curves
from .engine_box import EngineBox


class TrainTab:
    def __init__(self, session: Session, engine: EngineBox) -> None:
        self._session, self._engine, training = session, engine, session.training
        self.minutes = qt.QDoubleSpinBox()
        self.minutes.setRange(0.5, 10_000)
        self.minutes.setDecimals(1)
        self.minutes.setValue(DEFAULT_MINUTES)
        self.minutes.setSuffix(" minutes")
        self._train = self._job_button("Train", self._start, "It goes on if you close Slicer")
        self._stop = button("Stop", training.stop, "Keeps the model so far")
        self._resume = self._job_button("Resume", training.resume, "Goes on with the run that was cut short")
        self._predict = self._job_button(
            "Predict cases", training.predict, "Brings every prediction up to date"
        )
        self._data, self._plan, self._warnings = label(), label(), label(style=WARNING_STYLE)
        self.progress, self.curves = qt.QProgressBar(), Curves()
        self.widget = column(
            self._data,
            row(self.minutes, self._train, self._stop),
            self.progress,
            self.curves.widget,
            self._warnings,
            self._plan,
            self._make_advanced(),
            engine.widget,
            margin=6,
            top_aligned=True,
        )
        for signal in (training.changed, session.cases.changed, session.project_changed):
            signal.connect(self._refresh)
        training.changed.connect(lambda: self.curves.draw(training.curves))
        self._refresh()

    def _make_advanced(self) -> Widget:
        self.method = Choice([(name, spec.title) for name, spec in METHODS.items()])
        self.device = Choice([(name, name) for name in DEVICES])
        self.seed, self.steps, self.afresh = (
            qt.QSpinBox(),
            qt.QSpinBox(),
            qt.QCheckBox("Forget the last model"),
        )
        self.seed.setRange(0, 2**31 - 1)
        self.steps.setRange(0, 10**7)
        self.steps.setSpecialValueText("as many as the minutes allow")
        self.steps.valueChanged.connect(lambda: self.minutes.setEnabled(not self.steps.value))
        fields = form(
            ("Method", self.method.widget),
            ("Device", self.device.widget),
            ("Seed", self.seed),
            ("Steps", self.steps),
            ("", self.afresh),
        )
        return section("Advanced", fields, row(self._resume, self._predict))

    def _job_button(self, text: str, action: Callable[[], object], tip: str) -> Widget:
        return button(text, lambda: self._engine.require() and action(), tip)

    def _start(self) -> None:
        self._session.training.start(
            **({"steps": self.steps.value} if self.steps.value else {"minutes": self.minutes.value}),
            method=self.method.value,
            device=self.device.value,
            seed=self.seed.value,
            from_scratch=self.afresh.checked,
        )

    def _refresh(self) -> None:
        training, is_open = self._session.training, self._session.project is not None
        self._data.setText(training_text(self._session) if is_open else "No project is open.")
        self._train.setEnabled(is_open and not training.is_training)
        self._stop.setEnabled(training.is_live)
        self._stop.setText("Stop now" if training.stopping else "Stop")
        self._resume.setEnabled(training.can_resume)
        self._predict.setEnabled(training.model is not None and not training.is_live)
        self.progress.setVisible(training.status is not None)
        if training.status:
            self.progress.setValue(round(100 * training.status.phase_fraction))
            self.progress.setFormat(training.status.describe())
        say(
            self._plan,
            "\n".join(f"• {line}" for line in training.run_status.plan) if training.run_status else "",
        )
        say(self._warnings, "\n".join(training.warnings))
