"""The open case's name, the way to its neighbours, and how its image shows."""

from collections.abc import Callable

import qt
from evidential_seg.workbench.session.scans import CT_WINDOWS

from ..scene.geometry import Node
from ..scene.stage import Stage
from .controls import Choice, button, column, label, row


class Header:
    def __init__(self, stage: Stage, order: Callable[[], list[str]]) -> None:
        self._stage, scans = stage, stage.session.scans
        self._windowed: Node | None = None
        self._name = label(style="font-weight: bold;")
        self._name.setAlignment(qt.Qt.AlignCenter)
        back = button("Previous", lambda: scans.step(-1, order()), "The case above in the table", "PgUp")
        onward = button("Next", lambda: scans.step(1, order()), "The case below in the table", "PgDown")
        self.keys = {"PgUp": back.click, "PgDown": onward.click}
        self.channel: Choice[int] = Choice((), lambda n: stage.change_look(channel=n), "The channel to show")
        self.window = Choice(
            [(span, name) for name, span in CT_WINDOWS.items()], self._set_window, "CT window"
        )
        self._display = row(self.channel.widget, self.window.widget)
        self.widget = column(row(back, self._name, onward, stretched=self._name), self._display)
        stage.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        case = self._stage.case
        channels = case.scan.channels if case else ()
        shown = self._stage.look.channel % max(len(channels), 1)
        is_ct = bool(channels) and channels[shown].is_ct
        self._name.setText(case.scan.case.name if case else "No case is open")
        self.channel.offer(list(enumerate(channel.name for channel in channels)))
        self.channel.select(shown)
        self.channel.widget.setVisible(len(channels) > 1)
        self.window.widget.setVisible(is_ct)
        self._display.setVisible(is_ct or len(channels) > 1)
        if is_ct and self._stage.channel is not self._windowed:
            self._set_window(self.window.value)
        self._windowed = self._stage.channel

    def _set_window(self, span: tuple[float, float] | None) -> None:
        if span and self._stage.channel:
            self._stage.channel.GetDisplayNode().SetWindowLevelMinMax(*span)
