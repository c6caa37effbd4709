"""A small chart of the losses."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import qt
from evidential_seg.project.classes import PALETTE

from .controls import Widget

_WIDTH, _HEIGHT = 380, 150
_LEFT, _RIGHT, _TOP, _BOTTOM = 36, 270, 8, 130
_GREY = "#888888"


class Curves:
    def __init__(self) -> None:
        self.widget = qt.QLabel()
        self.widget.setToolTip("Losses show that training works. They are no measure of quality.")
        self.widget.hide()

    def draw(self, curves: Mapping[str, Sequence[tuple[int, float]]]) -> None:
        lines = {name: [p for p in points if math.isfinite(p[1])] for name, points in curves.items()}
        points = [point for line in lines.values() for point in line]
        self.widget.setVisible(bool(points))
        if not points:
            return
        last, highest = (max(axis) or 1 for axis in zip(*points, strict=True))
        picture = qt.QPixmap(_WIDTH, _HEIGHT)
        picture.fill(qt.QColor(0, 0, 0, 0))
        painter = qt.QPainter()
        painter.begin(picture)
        painter.setRenderHint(qt.QPainter.Antialiasing)
        _draw_axes(painter, last, highest)
        for number, (name, line) in enumerate(lines.items()):
            painter.setPen(qt.QColor(PALETTE[number % len(PALETTE)]))
            painter.drawText(_RIGHT + 8, _TOP + 10 + 16 * number, name.replace("_", " "))
            places = [
                (
                    round(_LEFT + (_RIGHT - _LEFT) * step / last),
                    round(_BOTTOM - (_BOTTOM - _TOP) * loss / highest),
                )
                for step, loss in line[:: len(line) // _WIDTH + 1]
            ]
            for start, end in pairwise(places):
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
