"""The whole panel: the open case, what to do next, and a tab for each step."""

from collections.abc import Callable

import qt
from evidential_seg.workbench.session import Session, next_step
from evidential_seg.workbench.session.guide import STEPS
from evidential_seg.workbench.session.messages import Message

from ..scene.stage import Stage
from .annotate import AnnotateTab
from .cases import CasesTab
from .controls import WARNING_STYLE, button, column, label, row, say
from .engine_box import EngineBox
from .export import ExportTab
from .header import Header
from .quality import QualityTab
from .review import ReviewTab
from .train import TrainTab

_TICK_MS = 50
_THREAD_SECONDS = 0.02
_MESSAGE_STYLES = {
    "info": "background: rgba(86, 180, 233, 60); padding: 4px;",
    "warning": WARNING_STYLE,
    "error": "background: rgba(213, 50, 0, 70); padding: 4px;",
}


class Panel:
    def __init__(self) -> None:
        self.session = session = Session()
        self.stage = stage = Stage(session)
        self.engine = EngineBox(session, on_missing=lambda: self.show_step("train"))
        self.cases = CasesTab(session)
        self.annotate = AnnotateTab(stage)
        self.train = TrainTab(session, self.engine)
        self.review = ReviewTab(stage)
        self.quality = QualityTab(session, self.train)
        self.export = ExportTab(session, self.engine)
        self.header = Header(stage, self.cases.order)
        self._tabs = qt.QTabWidget()
        for step in STEPS:
            self._tabs.addTab(getattr(self, step).widget, step.capitalize())
        self._hint, self.message = label(), label()
        self._go = button(
            "Go there", lambda: self.show_step(next_step(session).step), "Opens that step's tab"
        )
        self._message_row = row(self.message, button("OK", self._dismiss), stretched=self.message)
        self._message_row.hide()
        hint_row = row(self._hint, self._go, stretched=self._hint)
        self.widget = column(self.header.widget, hint_row, self._message_row, self._tabs)
        for key, action in (self.header.keys | self.annotate.keys | self.review.keys).items():
            self._add_shortcut(key, action)
        self._is_entered = self._is_ticking = False
        self._connect()
        self._timer = qt.QTimer(self.widget)
        self._timer.timeout.connect(self.tick)
        self._timer.start(_TICK_MS)

    @property
    def _step(self) -> str:
        return STEPS[self._tabs.currentIndex]

    def show_step(self, step: str) -> None:
        self._tabs.setCurrentIndex(STEPS.index(step))

    def tick(self) -> None:
        """Runs whichever module is showing, so that edits made in the plain Segment Editor are saved too."""
        if self._is_ticking:  # Slicer handles events while it waits for a dialog or a filter.
            return
        self._is_ticking = True
        try:
            self.stage.poll()
            self.session.poll(_THREAD_SECONDS)
            self.engine.poll()
            self.annotate.poll()
        finally:
            self._is_ticking = False

    def enter(self) -> None:
        self._is_entered = True
        self._tab_changed()

    def exit(self) -> None:
        self._is_entered = False
        self._tab_changed()

    def close(self) -> None:
        """Saves what is unsaved. Training goes on."""
        self._timer.stop()
        self.exit()
        self.engine.cancel()
        self.session.close()
        self.stage.close()

    def _connect(self) -> None:
        session = self.session
        session.messages.posted.connect(self._post)
        session.messages.busy_changed.connect(self._show_hint)
        session.review.correcting.connect(lambda: self.show_step("annotate"))
        session.training.predicted.connect(self._offer_review)
        session.project_changed.connect(self._dismiss)
        session.project_changed.connect(self._show_hint)
        for part in (session.cases, session.classes, session.editor, session.training):
            part.changed.connect(self._show_hint)
        self._tabs.currentChanged.connect(lambda: self._tab_changed())
        self._show_hint()

    def _add_shortcut(self, key: str, action: Callable[[], object]) -> None:
        """Qt keeps it quiet while the panel is hidden."""
        shortcut = qt.QShortcut(self.widget)
        shortcut.setKey(qt.QKeySequence(key))
        shortcut.activated.connect(lambda: action())

    def _tab_changed(self) -> None:
        self.annotate.set_active(self._is_entered and self._step == "annotate")
        self.quality.set_active(self._is_entered and self._step == "quality")
        self._show_hint()

    def _offer_review(self) -> None:
        if self._step == "train":
            self.show_step("review")

    def _show_hint(self) -> None:
        step, busy = next_step(self.session), self.session.messages.busy
        self._hint.setText(f"{busy}…" if busy else step.text)
        self._go.setEnabled(not busy and step.step != self._step)

    def _post(self, message: Message) -> None:
        self.message.setStyleSheet(_MESSAGE_STYLES[message.level])
        say(self.message, f"{message.text}\n{message.remedy}".strip())
        self._message_row.show()

    def _dismiss(self) -> None:
        self.message.setText("")
        self._message_row.hide()
