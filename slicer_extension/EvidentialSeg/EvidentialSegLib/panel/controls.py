"""Small builders for the panel's widgets. They need nothing of the core.

Slicer's `qt` is PythonQt: a Qt property is an attribute (`combo.currentIndex`), and a slot is given as many
arguments as it has parameters, so slots here are wrapped to take none.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import ctk
import qt
import slicer

Widget = Any
T = TypeVar("T")
WARNING_STYLE = "background: rgba(230, 159, 0, 60); padding: 4px;"


def button(text: str, action: Callable[[], object], tip: str = "", key: str = "") -> Widget:
    made = qt.QPushButton(text)
    made.setToolTip(f"{tip} ({key})" if key else tip)
    made.clicked.connect(lambda: action())
    return made


def check_box(text: str, action: Callable[[bool], object], tip: str = "") -> Widget:
    """`action` hears only of the user's clicks."""
    made = qt.QCheckBox(text)
    made.setToolTip(tip)
    made.clicked.connect(lambda: action(made.checked))
    return made


def minutes_box(suffix: str, minutes: float) -> Widget:
    made = qt.QDoubleSpinBox()
    made.setRange(0.5, 10_000)
    made.setDecimals(1)
    made.setValue(minutes)
    made.setSuffix(suffix)
    return made


def label(text: str = "", style: str = "") -> Widget:
    """Never markup: it may hold the user's names."""
    made = qt.QLabel(text)
    made.setTextFormat(qt.Qt.PlainText)
    made.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    made.setWordWrap(True)
    made.setMinimumWidth(1)  # A long path must not widen the panel.
    made.setStyleSheet(style)
    return made


def say(target: Widget, text: str) -> None:
    """A label with nothing to say takes no room."""
    target.setText(text)
    target.setVisible(bool(text))


def row(*widgets: Widget, stretched: Widget | None = None) -> Widget:
    made = qt.QWidget()
    layout = qt.QHBoxLayout(made)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return made


def column(
    *widgets: Widget, margin: int = 0, top_aligned: bool = False, stretched: Widget | None = None
) -> Widget:
    made = qt.QWidget()
    layout = qt.QVBoxLayout(made)
    layout.setContentsMargins(margin, margin, margin, margin)
    for widget in widgets:
        layout.addWidget(widget, 100 * (widget is stretched))
    if top_aligned:
        layout.addStretch(1)
    return made


def form(*rows: tuple[str, Widget]) -> Widget:
    made = qt.QWidget()
    layout = qt.QFormLayout(made)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)
    for title, widget in rows:
        layout.addRow(title, widget)
    return made


def section(title: str, *widgets: Widget, collapsed: bool = True) -> Widget:
    made = ctk.ctkCollapsibleButton()
    made.text = title
    qt.QVBoxLayout(made).addWidget(column(*widgets))
    made.collapsed = collapsed
    return made


def node_selector(class_name: str, tip: str) -> Widget:
    made = slicer.qMRMLNodeComboBox()
    made.nodeTypes = [class_name]
    made.showChildNodeTypes = made.addEnabled = made.removeEnabled = False
    made.noneEnabled = True
    made.setMRMLScene(slicer.mrmlScene)
    made.setToolTip(tip)
    return made


def ask_folder(parent: Widget, title: str) -> Path | None:
    chosen = qt.QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None


def ask_file(parent: Widget, title: str, kinds: str = "") -> Path | None:
    chosen = qt.QFileDialog.getOpenFileName(parent, title, "", kinds)
    return Path(chosen) if chosen else None


class Choice(Generic[T]):
    """A drop-down list of Python values. `action` hears only of the user's choices."""

    def __init__(
        self,
        options: Sequence[tuple[T, str]] = (),
        action: Callable[[T], object] | None = None,
        tip: str = "",
    ) -> None:
        self.widget = qt.QComboBox()
        self.widget.setToolTip(tip)
        self.widget.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.widget.setMinimumContentsLength(8)
        self._options: list[tuple[T, str]] = []
        self._action = action
        self.offer(options)
        self.widget.currentIndexChanged.connect(lambda: self._chosen())

    @property
    def value(self) -> T | None:
        return self._options[self.widget.currentIndex][0] if self._options else None

    def offer(self, options: Sequence[tuple[T, str]]) -> None:
        """Keeps the choice if it is still there."""
        if list(options) != self._options:
            kept, self._options = self.value, list(options)
            self.widget.blockSignals(True)
            self.widget.clear()
            self.widget.addItems([title for _, title in options])
            self.widget.blockSignals(False)
            self.select(kept)

    def select(self, value: T | None) -> None:
        values = [each for each, _ in self._options]
        self.widget.blockSignals(True)
        self.widget.setCurrentIndex(values.index(value) if value in values else 0)
        self.widget.blockSignals(False)

    def _chosen(self) -> None:
        if self._action and self._options:
            self._action(self._options[self.widget.currentIndex][0])
