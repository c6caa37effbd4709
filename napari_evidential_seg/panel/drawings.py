"""The loss curves and the legend of a map."""

from collections.abc import Mapping, Sequence

import numpy as np
from evidential_seg.workbench.session.curves import CURVE_COLOURS, thinned
from evidential_seg.workbench.session.layers import DOUBT
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[str, np.ndarray] = {}
        self._counted: object = None
        self.setToolTip("Training losses. They show that it learns, not how good the model is.")
        self.setMinimumHeight(125)

    def show_curves(self, curves: Mapping[str, Sequence[tuple[int, float]]]) -> None:
        if (counted := [(name, len(points), points[-1]) for name, points in curves.items()]) != self._counted:
            self._counted = counted
            self.curves = {name: thinned(points) for name, points in curves.items()}
            self.update()
        self.setVisible(bool(curves))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        painter, line = QPainter(self), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        steps, top = np.maximum(np.concatenate(list(self.curves.values())).max(axis=0), 1e-9)
        plot = QRectF(self.rect()).adjusted(1, 1, -1, -line * ((len(self.curves) + 1) // 2) - 4)
        painter.fillRect(plot, QColor(128, 128, 128, 30))
        painter.drawText(
            QRectF(plot.left(), plot.top(), plot.width() - 4, line),
            _RIGHT,
            f"loss 0 to {top:.2g}, {steps:.0f} steps",
        )
        for number, (name, points) in enumerate(self.curves.items()):
            key = QRectF(
                number % 2 * self.width() / 2, plot.bottom() + 4 + number // 2 * line, self.width() / 2, line
            )
            painter.setPen(self.palette().windowText().color())
            painter.drawText(key.adjusted(18, 0, 0, 0), _LEFT, name)
            painter.setPen(QPen(QColor(CURVE_COLOURS[number % len(CURVE_COLOURS)]), 1.6))
            painter.drawLine(
                QPointF(key.left() + 2, key.center().y()), QPointF(key.left() + 14, key.center().y())
            )
            placed = (plot.left(), plot.bottom()) + points / (steps, top) * (plot.width(), -plot.height())
            painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in placed.tolist()]))


class Legend(QWidget):
    """The overlay's colours as they look on a mid-grey image."""

    def __init__(self) -> None:
        super().__init__()
        self.scale, self.ceiling = DOUBT, 1.0
        self.setFixedHeight(self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, room = QPainter(self), self.fontMetrics().horizontalAdvance
        low, high = f"{self.scale.ends[0]} 0", f"{self.ceiling:.2g} {self.scale.ends[1]}"
        whole = QRectF(self.rect())
        bar = whole.adjusted(room(low) + 6, 3, -room(high) - 6, -3)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for value, colour in self.scale.colours:
            gradient.setColorAt(value, QColor.fromRgbF(*colour))
        painter.fillRect(bar, QColor(105, 105, 105))
        painter.fillRect(bar, gradient)
        painter.drawText(whole, _LEFT, low)
        painter.drawText(whole, _RIGHT, high)
