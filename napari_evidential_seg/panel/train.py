"""Step 3: training, and watching it."""

from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.request import DEFAULT_MINUTES
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import training_text
from evidential_seg.workbench.session.monitor import DEVICES
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QProgressBar, QSpinBox, QWidget

from napari_evidential_seg.panel.controls import Choices, Section, bullets, folded, say, text
from napari_evidential_seg.panel.drawings import Curves
from napari_evidential_seg.stage import Stage


class TrainStep(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        training = session.training
        self.cohort, self.state, self.plan = text(role="note"), text(), text(role="note")
        self.plan.setTextFormat(Qt.TextFormat.RichText)
        self.warnings = text(role="warning")
        self.minutes = QDoubleSpinBox(
            minimum=0.5, maximum=10_000, value=DEFAULT_MINUTES, decimals=1, suffix=" min"
        )
        self.minutes.setStyleSheet("min-width: 110px")
        self.minutes.setToolTip("From now to a saved model. Predicting the cases comes after.")
        self.start = self.button(
            "Train",
            "Continues from the last model. It goes on if you close napari.",
            self._start,
            primary=True,
        )
        self.stop = self.button(
            "Stop", "Keeps the model so far, and predicts the cases with it.", training.stop
        )
        self.resume = self.button("Resume the last run", "With the time that it had left.", training.resume)
        self.predict = self.button(
            "Predict cases", "Those that the latest model has not predicted.", training.predict
        )
        self.bar, self.curves = QProgressBar(maximum=1000, textVisible=False), Curves()
        self.bar.setFixedHeight(10)
        self.add(self.cohort)
        self.add(self.minutes, self.start, self.stop)
        self.add(self._advanced())
        for widget in (self.state, self.bar, self.warnings, self.curves, self.plan):
            self.add(widget)
        self.add(self.resume, self.predict)
        self.column.addStretch(1)

    def _advanced(self) -> QWidget:
        self.method, self.beginning = Choices("How it learns."), Choices("What the run starts from.")
        self.method.offer((name, spec.title) for name, spec in METHODS.items())
        self.beginning.offer([(False, "the last model"), (True, "scratch")])
        self.device = QComboBox(editable=True)
        self.device.setToolTip("auto takes a GPU if there is one. cuda:1 is the second.")
        self.device.addItems(DEVICES)
        self.seed, self.steps = QSpinBox(maximum=2**31 - 1), QSpinBox(maximum=10**7, singleStep=100)
        self.seed.setToolTip("The same seed and steps repeat a run.")
        self.steps.setToolTip("A fixed length instead of minutes.")
        self.steps.setSpecialValueText("by the clock")
        self.steps.valueChanged.connect(lambda steps: self.minutes.setEnabled(not steps))
        inner = QWidget()
        form = QFormLayout(inner)
        form.setContentsMargins(0, 0, 0, 0)
        rows = {
            "Method": self.method,
            "Device": self.device,
            "Seed": self.seed,
            "Steps": self.steps,
            "Start from": self.beginning,
        }
        for title, field in rows.items():
            form.addRow(title, field)
        return folded("Advanced", inner)

    def refresh(self) -> None:
        training = self.session.training
        status, run = training.status, training.run_status
        say(self.cohort, training_text(self.session) if self.session.project else "")
        self.start.setEnabled(bool(self.session.cases.names) and not training.is_training)
        self.stop.setEnabled(training.is_live)
        self.stop.setText("Force stop" if training.stopping else "Stop")
        say(
            self.state,
            f"Run {training.run} · {'Stopping' if training.stopping else status.describe()}"
            if status
            else "",
        )
        self.bar.setVisible(training.is_live)
        self.bar.setValue(round(1000 * status.phase_fraction) if status and status.is_live else 0)
        say(self.warnings, training.warnings)
        self.curves.show_curves(training.curves)
        say(self.plan, bullets(run.plan if run else ()))
        self.resume.setVisible(training.can_resume)
        self.predict.setVisible(training.model is not None and not training.is_live)

    def _start(self) -> None:
        self.session.training.start(
            **({"steps": self.steps.value()} if self.steps.value() else {"minutes": self.minutes.value()}),
            method=self.method.value,
            device=self.device.currentText().strip(),
            seed=self.seed.value(),
            from_scratch=self.beginning.value,
        )
