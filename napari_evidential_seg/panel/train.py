"""Step 3: training, and watching it."""

from typing import Any

from evidential_seg.specs.methods import METHODS
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import job_text, method_text, training_text
from evidential_seg.workbench.session.monitor import DEVICES, RECIPES
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QProgressBar, QSpinBox, QWidget
from superqt import QCollapsible

from napari_evidential_seg.panel.controls import Choices, Section, bullets, folded, minutes_box, say, text
from napari_evidential_seg.panel.drawings import Curves
from napari_evidential_seg.stage import Stage


class TrainStep(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        training = session.training
        self.cohort, self.state, self.plan = text(role="note"), text(), text(role="note")
        self.plan.setTextFormat(Qt.TextFormat.RichText)
        self.warnings = text(role="warning")
        self.minutes = minutes_box(" min", "From now to a saved model. Predicting the cases comes after.")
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
            "Predict cases", "Those that the model in use has not predicted.", training.predict
        )
        self.bar, self.curves = QProgressBar(maximum=1000, textVisible=False), Curves()
        self.bar.setFixedHeight(10)
        self.add(self.cohort)
        self.add(self.minutes, self.start, self.stop)
        self.advanced = self._advanced()
        self.advanced.toggled.connect(lambda _: self.refresh())
        self.add(self.advanced)
        self.add(self.about)
        for widget in (self.state, self.bar, self.warnings, self.curves, self.plan):
            self.add(widget)
        self.add(self.resume, self.predict)
        self.column.addStretch(1)

    def _advanced(self) -> QCollapsible:
        self.method = Choices("How it learns.", lambda name: self.refresh())
        self.about, self._offered = text(role="note"), ""
        self.beginning, self.scans = Choices("What the run starts from."), Choices("What it learns from.")
        self.recipe = Choices("The network's size, the patches and the schedule.")
        self.recipe.offer(RECIPES.items())
        self.scans.offer([(False, "all scans"), (True, "annotated scans only")])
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
            "Recipe": self.recipe,
            "Learn from": self.scans,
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
        self.start.setEnabled(training.can_train)
        self.stop.setEnabled(training.is_live)
        self.stop.setText("Stop now" if training.stopping else "Stop")
        say(self.state, job_text(self.session))
        if training.method != self._offered:
            self._offered = training.method
            self.method.select(training.method)
        is_news = self.advanced.isExpanded() or self.method.value != training.method
        say(self.about, method_text(self.method.value) if is_news else "")
        self.bar.setVisible(training.is_live)
        self.bar.setValue(round(1000 * status.phase_fraction) if status and status.is_live else 0)
        say(self.warnings, training.warnings)
        self.curves.show_curves(training.curves)
        say(self.plan, bullets(run.plan if run else ()))
        self.resume.setVisible(training.can_resume)
        self.predict.setVisible(training.can_predict)

    def request(self, minutes: QDoubleSpinBox) -> dict[str, Any]:
        """The settings that a comparison shares."""
        return {
            **({"steps": self.steps.value()} if self.steps.value() else {"minutes": minutes.value()}),
            "recipe": self.recipe.value,
            "device": self.device.currentText().strip(),
            "seed": self.seed.value(),
        }

    def _start(self) -> None:
        self.session.training.start(
            **self.request(self.minutes),
            method=self.method.value,
            labelled_only=self.scans.value,
            from_scratch=self.beginning.value,
        )
