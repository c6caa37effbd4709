"""Step 3: how long to train, and how it goes."""

from collections.abc import Callable
from typing import Any

import qt
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.request import DEFAULT_MINUTES
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import job_text, method_text, training_text
from evidential_seg.workbench.session.monitor import DEVICES, RECIPES

from .controls import (
    WARNING_STYLE,
    Choice,
    Widget,
    button,
    column,
    form,
    label,
    minutes_box,
    row,
    say,
    section,
)
from .curves import Curves
from .engine_box import EngineBox


class TrainTab:
    def __init__(self, session: Session, engine: EngineBox) -> None:
        self._session, self._engine, training = session, engine, session.training
        self.minutes = minutes_box(" minutes", DEFAULT_MINUTES)
        self._train = self.job_button("Train", self._start, "It goes on if you close Slicer")
        self._stop = button("Stop", training.stop, "Keeps the model so far")
        self._resume = self.job_button("Resume", training.resume, "Goes on with the run that was cut short")
        self._predict = self.job_button(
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
        self.method = Choice(
            [(name, spec.title) for name, spec in METHODS.items()], lambda name: self._refresh()
        )
        self._about, self._offered = label(), ""
        self.recipe = Choice(list(RECIPES.items()))
        self._labelled_only = qt.QCheckBox("Leave out the unlabelled scans")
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
            ("", self._about),
            ("Recipe", self.recipe.widget),
            ("Device", self.device.widget),
            ("Seed", self.seed),
            ("Steps", self.steps),
            ("", self.afresh),
            ("", self._labelled_only),
        )
        return section("Advanced", fields, row(self._resume, self._predict))

    def job_button(self, text: str, action: Callable[[], object], tip: str) -> Widget:
        return button(text, lambda: self._engine.require() and action(), tip)

    def request(self, minutes: Widget) -> dict[str, Any]:
        """The settings that a comparison shares."""
        return {
            **({"steps": self.steps.value} if self.steps.value else {"minutes": minutes.value}),
            "recipe": self.recipe.value,
            "device": self.device.value,
            "seed": self.seed.value,
        }

    def _start(self) -> None:
        self._session.training.start(
            **self.request(self.minutes),
            method=self.method.value,
            labelled_only=self._labelled_only.checked,
            from_scratch=self.afresh.checked,
        )

    def _refresh(self) -> None:
        training, is_open = self._session.training, self._session.project is not None
        self._data.setText(training_text(self._session) if is_open else "No project is open.")
        if training.method != self._offered:
            self._offered = training.method
            self.method.select(training.method)
        self._about.setText(method_text(self.method.value or training.method))
        self._train.setEnabled(training.can_train)
        self._stop.setEnabled(training.is_live)
        self._stop.setText("Stop now" if training.stopping else "Stop")
        self._resume.setEnabled(training.can_resume)
        self._predict.setEnabled(training.can_predict)
        self.progress.setVisible(training.status is not None)
        if training.status:
            self.progress.setValue(round(100 * training.status.phase_fraction))
            self.progress.setFormat(job_text(self._session))
        say(
            self._plan,
            "\n".join(f"• {line}" for line in training.run_status.plan) if training.run_status else "",
        )
        say(self._warnings, "\n".join(training.warnings))
