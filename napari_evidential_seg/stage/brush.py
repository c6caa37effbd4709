"""Keeping napari's painting tools and the session's canvas in step."""

from typing import Any

import numpy as np
from evidential_seg.specs.errors import UserError
from evidential_seg.workbench.session import Session
from napari.layers import Labels
from psygnal import Signal

from napari_evidential_seg.stage.turning import Turn

_BRUSHES_ACROSS = 25


class Brush:
    changed = Signal()

    def __init__(self, session: Session) -> None:
        self._session = session
        self.layer: Labels | None = None
        self._tool = "pan_zoom"
        self._had_no_class = False
        session.scans.closing.connect(self._note_tool)
        session.editor.loaded.connect(self._take_up_tool, priority=-1)  # After the layer is refilled.
        session.editor.collecting.connect(self._collect)
        session.editor.redrawn.connect(self._redraw)

    @property
    def values(self) -> list[int]:
        """What can be painted: the classes, then a background stroke."""
        canvas = self._session.editor.canvas
        return (
            [value for value in self._session.classes.values if value < canvas.stroke] + [canvas.stroke]
            if canvas
            else []
        )

    @property
    def value(self) -> int | None:
        return self.layer.selected_label if self.layer else None

    def attach(self, layer: Labels | None) -> None:
        if layer is not self.layer and layer is not None:
            layer.brush_size = max(2, round(max(layer.data.shape) / _BRUSHES_ACROSS))
            layer.events.selected_label.connect(self._check)
            layer.events.mode.connect(lambda event: self.changed.emit())
        self.layer = layer
        self._check()

    def choose(self, value: int) -> None:
        if self.layer and value in self.values:
            self.layer.selected_label = value

    def choose_next(self) -> None:
        if values := self.values:
            self.choose(values[(values.index(self.value) + 1) % len(values) if self.value in values else 0])

    def _note_tool(self) -> None:
        if self.layer and self.layer.editable:
            self._tool = self.layer.mode

    def _take_up_tool(self) -> None:
        """napari puts the tool down while there is no canvas."""
        if self.layer and self._session.editor.canvas and self._tool != "pan_zoom":
            self.layer.mode, self._tool = self._tool, "pan_zoom"

    def _check(self, event: Any = None) -> None:
        """napari offers any number as a label, but a mask can only hold the classes."""
        # Without a class there is only the stroke, which nobody has chosen.
        first_class_came = self._had_no_class and len(self.values) > 1
        self._had_no_class = len(self.values) == 1 or (self._had_no_class and not self.values)
        if self.values and (first_class_came or self.value not in (0, *self.values)):
            self.choose(self.values[0])
        self.changed.emit()

    def _collect(self) -> None:
        """Another plugin may have given the layer a new array instead of writing into ours."""
        canvas, layer = self._session.editor.canvas, self.layer
        if (
            canvas is None
            or layer is None
            or not layer.editable
            or np.may_share_memory(layer.data, canvas.paint)
        ):
            return
        theirs, layer.data = np.asarray(layer.data), Turn(canvas.grid).show(canvas.paint)
        if theirs.shape == layer.data.shape and np.isin(theirs, [0, *self.values]).all():
            layer.data[...] = theirs
            layer.refresh()
        else:
            cause = (
                "Another tool replaced the annotation with a mask of other size or labels, which was undone."
            )
            self._session.messages.fail(UserError(cause, "Let it make a layer of its own, and take that."))

    def _redraw(self) -> None:
        if self.layer:
            self.layer.refresh()
