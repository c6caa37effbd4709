"""Small widgets that all steps use."""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from evidential_seg.specs.request import DEFAULT_MINUTES
from evidential_seg.workbench.session import Session
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QPalette, QPixmap
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget
from superqt import QCollapsible

from napari_evidential_seg.stage import Stage

Action = Callable[[], object]


class Section(QWidget):
    """A column of controls. The panel calls `refresh` whenever anything has changed."""

    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__()
        self.session, self.stage = session, stage
        self.keys: dict[str, Action] = {}
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(2, 4, 2, 2)
        self.column.setSpacing(5)

    def refresh(self) -> None:
        raise NotImplementedError

    def add(self, *widgets: QWidget, stretch: int = 0) -> None:
        """As one row."""
        row = QHBoxLayout()
        row.setSpacing(4)
        for widget in widgets:
            row.addWidget(widget, 0 if widget.property("narrow") else 1)
        self.column.addLayout(row, stretch)

    def button(self, text: str, tip: str, action: Action, key: str = "", **marks: bool) -> QPushButton:
        """`marks` are `primary`, `narrow` and `checkable`."""
        button = QPushButton(text)
        button.setToolTip(tooltip(f"{tip}\nKey: {key}" if key else tip))
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Or Space, which pans, would press it again.
        for name, value in marks.items():
            button.setProperty(name, value)

        def act(*_: object) -> None:
            with self.session.messages.reporting():
                action()
            self.stage.changed.emit()

        button.clicked.connect(act)
        if key:
            self.keys[key] = button.click
        return button


class Choices(QComboBox):
    """`chosen` hears only the user."""

    def __init__(self, tip: str, chosen: Callable[[Any], object] = lambda value: None) -> None:
        super().__init__()
        self._items: list[tuple[Any, str]] = []
        self.setToolTip(tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.activated.connect(lambda index: chosen(self.value))

    @property
    def value(self) -> Any:
        return self._items[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def offer(self, items: Iterable[tuple[Any, str]]) -> None:
        """(value, title) pairs. The choice is kept if it is still there."""
        if (items := list(items)) != self._items:
            value, self._items = self.value, items
            self.clear()
            self.addItems([title for _, title in items])
            self.select(value)

    def select(self, value: Any) -> None:
        self.setCurrentIndex(next((at for at, item in enumerate(self._items) if item[0] == value), 0))

    def advance(self) -> None:
        if self._items and self.isEnabled():
            self.setCurrentIndex((self.currentIndex() + 1) % len(self._items))
            self.activated.emit(self.currentIndex())


def text(words: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    """Never reads a name as markup. `role` is `note` or `heading`."""
    label = QLabel(words)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setProperty("role", role)
    if wrap:
        label.setMinimumWidth(1)  # A long path must not widen the panel.
    return label


def say(label: QLabel, lines: str | Sequence[str]) -> None:
    """An empty label takes no room."""
    label.setText(lines if isinstance(lines, str) else "\n".join(lines))
    label.setVisible(bool(lines))


def minutes_box(suffix: str, tip: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=0.5, maximum=10_000, value=DEFAULT_MINUTES, decimals=1, suffix=suffix)
    box.setStyleSheet("min-width: 110px")
    box.setToolTip(tip)
    return box


def bullets(lines: Sequence[str]) -> str:
    """For a label in rich text. Wrapped lines are indented."""
    rows = "".join(f"<tr><td>•&nbsp;</td><td>{html.escape(line)}</td></tr>" for line in lines)
    return rows and f"<table>{rows}</table>"


def folded(title: str, inner: QWidget) -> QCollapsible:
    fold = QCollapsible(title)
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.WindowText, QColor("#909090"))  # Drawn once, for both themes.
    fold.toggleButton().setPalette(palette)
    fold.setExpandedIcon("▼")
    fold.setCollapsedIcon("►")
    fold.addWidget(inner)
    if layout := fold.layout():
        layout.setContentsMargins(0, 0, 0, 0)
    return fold


def tooltip(words: str) -> str:
    return f"<p style='white-space:pre-wrap'>{html.escape(words)}</p>"


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
