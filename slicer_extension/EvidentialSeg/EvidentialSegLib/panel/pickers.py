"""Choosing a scene volume for each channel."""

from collections.abc import Sequence

from evidential_seg.specs.errors import UserError

from ..scene.geometry import Node
from .controls import Widget, column, label, node_selector, row


class ChannelPickers:
    def __init__(self) -> None:
        self.widget = column()
        self.names: Sequence[str] = ()
        self.selectors: list[Widget] = []
        self._rows: list[tuple[Widget, Widget]] = []

    def ask_for(self, names: Sequence[str]) -> None:
        self.names = names
        while len(self._rows) < len(names):
            title, selector = label(), node_selector("vtkMRMLScalarVolumeNode", "A volume in the scene")
            title.setMinimumWidth(70)
            self.selectors.append(selector)
            self._rows.append((title, row(title, selector, stretched=selector)))
            self.widget.layout().addWidget(self._rows[-1][1])
        for number, (title, line) in enumerate(self._rows):
            line.setVisible(number < len(names))
            title.setText(names[number] if number < len(names) else "")

    def chosen(self) -> dict[str, Node]:
        nodes = {
            name: selector.currentNode() for name, selector in zip(self.names, self.selectors, strict=False)
        }
        if lacking := [name for name, node in nodes.items() if node is None]:
            raise UserError(
                f"No volume is chosen for {', '.join(lacking)}.",
                "Load one with Add Data or the DICOM module, then choose it.",
            )
        return nodes
