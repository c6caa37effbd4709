"""What the module shows first: the panel or, until its dependencies are there, the offer to add them."""

from typing import TYPE_CHECKING

from ..install import bundle, dependencies
from .controls import Widget, button, column, label

if TYPE_CHECKING:
    from .main import Panel


class Gate:
    def __init__(self, layout: Widget) -> None:
        self.panel: Panel | None = None
        self._layout = layout
        self._text = label()
        self._offer = column(self._text, button("Install…", self.install), top_aligned=True)
        layout.addWidget(self._offer)
        self._open()

    def install(self) -> None:
        if self.panel is None and dependencies.ensure(dependencies.CORE, "Evidential Seg"):
            self._open()
            if self.panel:
                self.panel.enter()

    def _open(self) -> None:
        if wanted := dependencies.missing(dependencies.CORE):
            self._text.setText(
                f"Evidential Seg needs a few small packages in Slicer's Python: {', '.join(wanted)}. "
                "torch is not among them, and Slicer's own packages stay as they are."
            )
            return
        bundle.add_core_to_path()
        from .main import Panel

        self.panel = Panel()
        self._offer.hide()
        self._layout.addWidget(self.panel.widget)
