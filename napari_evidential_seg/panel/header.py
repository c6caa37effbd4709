"""What stays in view at every step: the open case, the planes, and messages."""

from functools import partial

from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.case_list import state_text
from evidential_seg.workbench.session.messages import Message
from evidential_seg.workbench.session.scans import CT_WINDOWS
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QPlainTextEdit
from superqt import QElidingLabel

from napari_evidential_seg.panel.controls import Action, Choices, Section, say, text
from napari_evidential_seg.stage import Stage
from napari_evidential_seg.stage.looks import is_colour
from napari_evidential_seg.stage.planes import PLANES

_INFO_MILLISECONDS = 12_000
_MOST_LINES = 5


class Header(Section):
    def __init__(self, session: Session, stage: Stage, previous: Action, following: Action) -> None:
        super().__init__(session, stage)
        self.previous = self.button("◀", "The previous case in the table.", previous, "PageUp", narrow=True)
        self.following = self.button("▶", "The next case in the table.", following, "PageDown", narrow=True)
        self.title = QElidingLabel()
        self.title.setTextFormat(Qt.TextFormat.PlainText)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.title.setProperty("role", "heading")
        self.add(self.previous, self.title, self.following)
        self.planes = [
            self.button(
                name,
                f"Show the {name.lower()} view. W goes round them.",
                partial(stage.planes.show, plane),
                checkable=True,
            )
            for plane, name in enumerate(PLANES)
        ]
        self.keys["W"] = lambda: stage.planes.show((stage.planes.plane + 1) % 3)
        self.add(*self.planes)
        self.windows = Choices("Contrast for CT.", stage.set_window)
        self.windows.offer((window, f"CT window: {name}") for name, window in CT_WINDOWS.items())
        self.channels = Choices("The channel to show. Key: C", stage.show_channel)
        self.keys["C"] = self.channels.advance
        self.add(self.channels, self.windows)

    def refresh(self) -> None:
        scan = self.session.scans.current
        row = self.session.cases.rows.get(self.session.scans.name or "")
        self.setVisible(bool(self.session.cases.names))
        self.title.setText(f"{row.name} · {state_text(row)}" if row else "No case is open")
        for plane, button in enumerate(self.planes):
            button.setChecked(plane == self.stage.planes.plane)
            button.setEnabled(scan is not None)
        channels, shown = scan.channels if scan else (), self.stage.channel
        self.windows.setVisible(any(channel.is_ct for channel in channels))
        self.channels.offer((each.name, f"Channel: {each.name}") for each in channels if not is_colour(each))
        self.channels.select(shown and shown.name)
        self.channels.setVisible(self.channels.count() > 1)


class Footer(Section):
    """Good news goes by itself. A warning lasts until the user changes step, an error until closed."""

    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        self.column.setContentsMargins(2, 0, 2, 0)
        self.busy = text(role="note")
        self.message = QPlainTextEdit(readOnly=True)
        self.message.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.dismiss = self.button("✕", "Close this message.", self._clear, narrow=True)
        self.add(self.busy)
        self.add(self.message, self.dismiss)
        self._expiry = QTimer(self, singleShot=True, interval=_INFO_MILLISECONDS)
        self._expiry.timeout.connect(self._clear)
        session.messages.posted.connect(self._show)
        self._clear()

    def refresh(self) -> None:
        say(self.busy, self.session.messages.busy and f"{self.session.messages.busy}…")

    def _show(self, message: Message) -> None:
        words, metrics = f"{message.text} {message.remedy}".strip(), self.message.fontMetrics()
        self.message.setPlainText(words)
        self.message.setProperty("level", message.level)
        self.message.style().polish(self.message)
        wrap = Qt.TextFlag.TextWordWrap.value | Qt.TextFlag.TextWrapAnywhere.value
        needed = metrics.boundingRect(0, 0, self.width() - 90, 0, wrap, words).height()
        self.message.setFixedHeight(min(needed, _MOST_LINES * metrics.lineSpacing()) + 20)
        self.message.show()
        self.dismiss.show()
        self._expiry.start() if message.level == "info" else self._expiry.stop()

    def move_on(self) -> None:
        if self.message.property("level") != "error":
            self._clear()

    def _clear(self) -> None:
        self.message.clear()
        self.message.hide()
        self.dismiss.hide()
