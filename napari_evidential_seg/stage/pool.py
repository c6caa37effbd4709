"""The panel's layers. They are kept from case to case, since a new layer costs more than a refilled one."""

from collections.abc import Mapping
from typing import Any

from evidential_seg.workbench.session.scans import Channel
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer

from napari_evidential_seg.stage.looks import Look, label_colours
from napari_evidential_seg.stage.turning import GRID, OWNED, Turn


class LayerPool:
    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._looks: dict[str, Look] = {}
        self.layers: dict[str, Layer] = {}

    def show(self, looks: Mapping[str, Look], turn: Turn) -> None:
        """Bottom first. A layer that the user has deleted comes back."""
        for key in [key for key in self.layers if key not in looks]:
            self._remove(key)
        for place, (key, look) in enumerate(looks.items()):
            if key not in self.layers:
                self.layers[key] = make_layer(look, turn)
                self.layers[key].metadata[OWNED] = True
            else:
                _update(self.layers[key], self._looks[key], look, turn)
            self._looks[key] = look
            if self.layers[key] not in self._viewer.layers:
                self._viewer.layers.insert(place, self.layers[key])

    def clear(self) -> None:
        if self.layers:
            with self._viewer.layers.batched_update():  # Or napari collects garbage after each.
                for key in list(self.layers):
                    self._remove(key)

    def _remove(self, key: str) -> None:
        layer, _ = self.layers.pop(key), self._looks.pop(key)
        if layer in self._viewer.layers:
            self._viewer.layers.remove(layer)


def make_layer(look: Look, turn: Turn) -> Layer:
    # Given limits spare napari a pass over the voxels.
    options: dict[str, Any] = (
        {"contrast_limits": look.style["contrast_limits"], "rgb": False} if look.kind is Image else {}
    )
    layer = look.kind(look.data(), scale=turn.scale, metadata={GRID: turn.grid}, **options)
    _restyle(layer, None, look)
    layer.events.mode.connect(_stay_in_place)
    return layer


def _update(layer: Layer, old: Look, new: Look, turn: Turn) -> None:
    if old.source != new.source or layer.metadata[GRID] != turn.grid:
        layer.data = new.data()
        # A hidden layer keeps its old extent, and with it the sliders' range, until its scale is set.
        if tuple(layer.scale) != turn.scale or not layer.visible:
            layer.scale = turn.scale
        layer.metadata[GRID] = turn.grid
        if isinstance(layer, Labels):
            layer.editable = False  # Clears its history, or Undo would write one case's strokes into another.
    _restyle(layer, old, new)


def _restyle(layer: Layer, old: Look | None, new: Look) -> None:
    if new.colours is not None and (old is None or old.colours != new.colours):
        layer.colormap = label_colours(new.colours)
    for name, value in new.style.items():
        if old is None or (layer.editable if name == "editable" else old.style[name]) != value:
            setattr(layer, name, value)
    if isinstance(new.source, Channel) and (old is None or old.source is not new.source):
        layer.contrast_limits_range = new.source.extremes


def _stay_in_place(event: Any) -> None:
    """A layer that was dragged or turned would no longer lie on the others."""
    if event.mode == "transform":
        event.source.mode = "pan_zoom"
