"""The dock widget: six steps in the order of the work. It draws a `Session` and forwards to it."""

from pathlib import Path
from typing import Any

from evidential_seg.workbench.session import Session, next_step
from evidential_seg.workbench.session.guide import STEPS
from napari import Viewer
from qtpy.QtCore import QEvent, QObject, QSize, Qt, QTimer
from qtpy.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from qtpy.QtWidgets import QFrame, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from napari_evidential_seg.panel.annotate import AnnotateStep
from napari_evidential_seg.panel.cases import CasesStep
from napari_evidential_seg.panel.collector import CollectorRest
from napari_evidential_seg.panel.controls import Section, text
from napari_evidential_seg.panel.export import ExportStep
from napari_evidential_seg.panel.header import Footer, Header
from napari_evidential_seg.panel.quality import QualityStep
from napari_evidential_seg.panel.review import ReviewStep
from napari_evidential_seg.panel.style import STYLE
from napari_evidential_seg.panel.train import TrainStep
from napari_evidential_seg.stage import Stage

_TICK_MILLISECONDS = 25
_WIDTH = 350


class Panel(QWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._collector_rest = CollectorRest()
        # napari hands plugins a proxy that wraps every layer anew, so that none could be told by identity.
        self.viewer: Viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.session = session = Session()
        self.stage = stage = Stage(self.viewer, session)
        self.cases, self.annotate = CasesStep(session, stage), AnnotateStep(session, stage)
        self.train, self.review = TrainStep(session, stage), ReviewStep(session, stage)
        self.export, self.footer = ExportStep(session, stage), Footer(session, stage)
        self.quality = QualityStep(session, stage, self.train)
        self.header = Header(session, stage, lambda: self._step(-1), lambda: self._step(1))
        self._steps: dict[str, Section] = {name: getattr(self, name) for name in STEPS}
        self._sections = [self.header, *self._steps.values(), self.footer]
        self._stale, self._warned = True, False
        self._lay_out()
        self._listen()
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._tick()

    @property
    def step(self) -> str:
        return list(self._steps)[self.tabs.currentIndex()]

    def show_step(self, step: str) -> None:
        self.tabs.setCurrentIndex(list(self._steps).index(step))

    def shut_down(self) -> None:
        """Saves, and takes the panel's layers and keys away. Training goes on."""
        self._collector_rest.set(False)
        if self._timer.isActive() and self.session.close():
            self._timer.stop()
            self.stage.close()
            for key in self._keys():
                self.viewer.bind_key(key, None, overwrite=True)

    def _lay_out(self) -> None:
        self.advice, self.tabs = text(), QTabWidget()
        self.advice.setObjectName("next")
        self.advice.setCursor(Qt.CursorShape.PointingHandCursor)
        self.advice.setToolTip("Click to go to that step.")
        self.advice.installEventFilter(self)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, step in self._steps.items():
            area = QScrollArea(widgetResizable=True)
            area.setFrameShape(QFrame.Shape.NoFrame)
            area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            area.setWidget(step)
            self.tabs.addTab(area, name.capitalize())
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 0, 4, 2)
        column.setSpacing(4)
        for widget in (self.header, self.advice, self.tabs, self.footer):
            column.addWidget(widget, int(widget is self.tabs))
        self.setStyleSheet(STYLE)
        self.setMinimumWidth(_WIDTH)
        self.setAcceptDrops(True)

    def _listen(self) -> None:
        session, layers = self.session, self.viewer.layers.events
        parts: Any = (
            session.cases,
            session.classes,
            session.editor,
            session.training,
            session.prediction,
            session.applier,
            session.adviser,
            session.quality,
        )
        others: Any = (
            self.stage.changed,
            self.stage.brush.changed,
            session.project_changed,
            session.messages.busy_changed,
        )
        for signal in (*(part.changed for part in parts), *others, layers.inserted, layers.removed):
            signal.connect(self._mark_stale)
        self.tabs.tabBarClicked.connect(lambda _: self.footer.move_on())
        session.review.correcting.connect(self._correct)
        session.training.predicted.connect(self._offer_review)
        for key, action in self._keys().items():
            self.viewer.bind_key(key, lambda viewer, action=action: self._press(action), overwrite=True)
        self.destroyed.connect(lambda: session.applier.cancel())

    def _keys(self) -> dict[str, Any]:
        return {key: action for section in self._sections for key, action in section.keys.items()}

    def _press(self, action: Any) -> None:
        self._tick()  # A button that is disabled only in an old picture must not swallow its key.
        action()

    def _mark_stale(self, *_: object) -> None:
        self._stale = True

    def _tick(self) -> None:
        self.session.poll()
        self._collector_rest.set(self.session.training.is_live)
        if self._stale:
            self._stale = False
            for section in self._sections:
                section.refresh()
            self.advice.setText(f"Next: {next_step(self.session).text}")

    def _step(self, by: int) -> None:
        self.session.scans.step(by, self.cases.table.order())

    def _correct(self) -> None:
        self.show_step("annotate")
        self.stage.use_tool("paint")

    def _offer_review(self) -> None:
        if self.step == "train":
            self.show_step("review")

    def sizeHint(self) -> QSize:
        return QSize(_WIDTH, 600)

    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.shut_down()  # The dock was closed.
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonRelease and watched is self.advice:
            self.footer.move_on()
            self.show_step(next_step(self.session).step)
        elif event.type() == QEvent.Type.Close and not self.session.save() and not self._warned:
            self._warned = True  # The window stays open once, so that the user can read why.
            event.ignore()
            return True
        return False

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        for path in paths:
            self.session.open_folder(path)
            if len(paths) > 1 and self.session.project is None:
                self.session.settle()  # The first makes the project that the others join.
        event.acceptProposedAction()
