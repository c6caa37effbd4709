"""A small chart of the losses."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import qt
from evidential_seg.workbench.session.curves import CURVE_COLOURS, thinned

from .controls import Widget

_WIDTH, _HEIGHT = 380, 150
_LEFT, _RIGHT, _TOP, _BOTTOM = 36, 250, 8, 130
_GREY = "#888888"


class Curves:
    def __init__(self) -> None:
        self.widget = qt.QLabel()
        self.widget.setToolTip("Losses show that training works. They are no measure of quality.")
        self.widget.hide()

    def draw(self, curves: Mapping[str, Sequence[tuple[int, float]]]) -> None:
        lines = {name: thinned(curve) for name, curve in curves.items()}
        self.widget.setVisible(bool(lines))
        if not lines:
            return
        last = max(curve[-1][0] for curve in curves.values()) or 1
        highest = max(line[:, 1].max() for line in lines.values()) or 1
        picture = qt.QPixmap(_WIDTH, _HEIGHT)
        picture.fill(qt.QColor(0, 0, 0, 0))
        painter = qt.QPainter()
        painter.begin(picture)
        painter.setRenderHint(qt.QPainter.Antialiasing)
        _draw_axes(painter, last, highest)
        for number, (name, line) in enumerate(lines.items()):
            painter.setPen(qt.QColor(CURVE_COLOURS[number % len(CURVE_COLOURS)]))
            painter.drawText(_RIGHT + 8, _TOP + 10 + 16 * number, name)
            places = (_LEFT, _BOTTOM) + line / (last, highest) * (_RIGHT - _LEFT, _TOP - _BOTTOM)
            for start, end in pairwise(np.rint(places).astype(int).tolist()):
                painter.drawLine(*start, *end)
        painter.end()
        self.widget.setPixmap(picture)


def _draw_axes(painter: Widget, last: float, highest: float) -> None:
    painter.setPen(qt.QColor(_GREY))
    painter.drawLine(_LEFT, _TOP, _LEFT, _BOTTOM)
    painter.drawLine(_LEFT, _BOTTOM, _RIGHT, _BOTTOM)
    painter.drawText(0, _TOP + 10, f"{highest:.2f}")
    painter.drawText(0, (_TOP + _BOTTOM) // 2 + 4, "loss")
    painter.drawText(_LEFT - 14, _BOTTOM, "0")
    painter.drawText(_RIGHT - 60, _HEIGHT - 4, f"step {last}")
