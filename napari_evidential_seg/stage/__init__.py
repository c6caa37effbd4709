"""What the viewer shows of a session: its layers, planes and markers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from evidential_seg.project.predictions import MASK
from evidential_seg.review.slices import Slice
from evidential_seg.review.spots import Spot
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.layers import DOUBT
from evidential_seg.workbench.session.prediction import CALM
from evidential_seg.workbench.session.scans import Channel, Scan
from napari.components import ViewerModel
from napari.layers import Image
from psygnal import Signal

from napari_evidential_seg.stage import looks
from napari_evidential_seg.stage.brush import Brush
from napari_evidential_seg.stage.comparison import Comparison
from napari_evidential_seg.stage.looks import Look
from napari_evidential_seg.stage.planes import SOLID, Planes
from napari_evidential_seg.stage.pool import LayerPool
from napari_evidential_seg.stage.turning import Turn

PAINT = "paint"


@dataclass(frozen=True)
class Choice:
    """What the user wants to see of the prediction."""

    outline: str = MASK
    overlay: str | None = UNCERTAINTY
    hidden: bool = False
    side_by_side: bool = False


class Stage:
    changed = Signal()

    def __init__(self, viewer: ViewerModel, session: Session) -> None:
        self.viewer, self._session = viewer, session
        self.pool, self.planes, self.brush = LayerPool(viewer), Planes(viewer), Brush(session)
        self.choice = Choice()
        self.comparison = Comparison(viewer, session)
        self.planes.going_solid.connect(lambda: self.draw(solid=True))
        session.scans.opened.connect(self._begin)
        session.prediction.changed.connect(self._follow_method)
        session.adviser.slice_chosen.connect(self._go_to_slice)
        session.prediction.spot_chosen.connect(self._go_to)
        for signal in (
            session.editor.loaded,
            session.editor.changed,
            session.classes.changed,
        ):
            signal.connect(self.draw)
        for event in self._view_events():
            event.connect(self._view_changed)
        viewer.dims.events.ndisplay.connect(self._dimensions_changed)

    def close(self) -> None:
        for event in self._view_events():
            event.disconnect(self._view_changed)
        self.viewer.dims.events.ndisplay.disconnect(self._dimensions_changed)

    def choose(self, **fields: Any) -> None:
        self.choice = replace(self.choice, **fields)
        self._want()
        self.draw()

    def _want(self) -> None:
        choice, prediction = self.choice, self._session.prediction
        panes = self.comparison.panes() if choice.side_by_side else []
        names = {
            choice.outline,
            choice.overlay,
            *(name for pane in panes for name in (pane.name, pane.doubt)),
        }
        if (wanted := {*CALM, *filter(None, names)}) != prediction.wanted:
            prediction.want(wanted)

    def _follow_method(self) -> None:
        """The prediction may now come from another method, which lacks the chosen layers."""
        choice, prediction = self.choice, self._session.prediction
        if prediction.layers:
            self.choice = replace(
                choice,
                outline=prediction.nearest(choice.outline, MASK),
                overlay=choice.overlay and prediction.nearest(choice.overlay, UNCERTAINTY),
                side_by_side=choice.side_by_side and prediction.has_branches,
            )
        self.choose()

    def use_tool(self, mode: str) -> None:
        """`mode` is one of a labels layer's."""
        if self.planes.plane == SOLID:
            self.planes.show(0)
        self.choose(side_by_side=False)
        if layer := self.brush.layer:
            layer.visible = self._session.editor.canvas is not None
            self.viewer.layers.selection.active = layer
            layer.mode = mode

    @property
    def channel(self) -> Channel | None:
        """The topmost that is not hidden, since napari's own layer list switches them too."""
        layers = self._channel_layers()
        shown = [each for each, layer in layers.items() if layer.visible or self.comparison.covers(layer)]
        return shown[-1] if shown else next(iter(layers), None)

    def show_channel(self, name: str) -> None:
        self.comparison.end()
        for channel, layer in self._channel_layers().items():
            layer.visible = channel.name == name
        self.draw()

    def set_window(self, window: looks.Window) -> None:
        for channel, layer in self._channel_layers().items():
            if channel.is_ct:
                layer.contrast_limits = window
        self.draw()

    def _channel_layers(self) -> dict[Channel, Image]:
        scan, layers = self._session.scans.current, self.pool.layers
        return {each: layers[_key(each)] for each in (scan.channels if scan else ()) if _key(each) in layers}

    def draw(self, *, solid: bool = False) -> None:
        if self._session.scans.changing:
            return
        scan, layers = self._session.scans.current, self.viewer.layers
        solid, count = solid or self.viewer.dims.ndisplay == 3, len(layers)
        comparing = scan is not None and self.choice.side_by_side
        if not comparing:
            self.comparison.end()
        if scan is None:
            self.pool.clear()
            self.planes.turn = None
        else:
            self.pool.show(self._looks(scan, solid), Turn(scan.case.grid))
            channels = self._channel_layers()
            for layer in channels.values():
                layer.events.visible.connect(self._channel_switched)
            if comparing and (channel := self.channel):
                self.comparison.show(channel, tuple(channels[channel].contrast_limits), solid)
        self.brush.attach(self.pool.layers.get(PAINT))
        if self.brush.layer and self.brush.layer in layers and (solid or len(layers) != count):
            layers.selection.active = self.brush.layer  # napari selects whichever layer is new.
            if solid:
                self.brush.layer.mode = "pan_zoom"
        self._view_changed()

    def _looks(self, scan: Scan, solid: bool) -> dict[str, Look]:
        session, choice, turn = self._session, self.choice, Turn(scan.case.grid)
        number = session.prediction.spot_number
        spot = session.prediction.spots[number - 1].index if number and not choice.hidden else None
        volumes = {} if choice.hidden else session.prediction.volumes
        titles = {layer.name: layer.title for layer in session.prediction.layers}
        scales = {layer.name: layer.scale for layer in session.prediction.layers}
        canvas, classes, overlay = session.editor.canvas, session.classes.all, choice.overlay or ""
        return {
            **{
                _key(each): looks.channel_look(each, turn, name=each.name, visible=not place, solid=solid)
                for place, each in enumerate(scan.channels)
            },
            "finished": looks.finished_look(canvas, turn, visible=not solid),
            "overlay": looks.map_look(
                volumes.get(overlay),
                turn,
                name=titles.get(overlay, "Uncertainty"),
                solid=solid,
                ceiling=session.prediction.ceilings.get(overlay, 1.0),
                scale=scales.get(overlay, DOUBT),
            ),
            "outline": looks.outline_look(
                volumes.get(choice.outline),
                classes,
                turn,
                name=titles.get(choice.outline, "Prediction"),
                solid=solid,
            ),
            "spot": looks.spot_look(spot, turn),
            PAINT: looks.paint_look(canvas, classes, turn),
        }

    def _begin(self, scan: Scan | None) -> None:
        self.draw()
        if scan:
            self.planes.begin(Turn(scan.case.grid))

    def _go_to(self, spot: Spot) -> None:
        """The picture moves sideways only if the spot is out of sight."""
        if (turn := self.planes.turn) is None:
            return
        if self.planes.plane == SOLID:
            self.planes.show(0)
        self.draw()
        camera, dims = self.viewer.scene.camera, self.viewer.dims
        point = self.planes.go_to(turn.orientation.apply_index(spot.index))
        place = np.array([point[axis - dims.ndim] for axis in dims.displayed])
        reach = np.array(self.viewer.canvas.viewbox_size(self.viewer.layers)) / camera.zoom / 2
        if (np.abs(place - camera.center[-2:]) > reach).any():
            camera.center = (0, *place)

    def _go_to_slice(self, chosen: Slice) -> None:
        if turn := self.planes.turn:
            if (plane := turn.orientation.order.index(chosen.axis)) != self.planes.plane:
                self.planes.show(plane)
            i, j, k = (
                chosen.index if axis == chosen.axis else n // 2 for axis, n in enumerate(turn.grid.shape)
            )
            self.planes.go_to(turn.orientation.apply_index((i, j, k)))

    def _view_events(self) -> list[Any]:
        dims = self.viewer.dims.events
        return [dims.point, dims.order, dims.ndisplay, self.viewer.scene.camera.events.orientation]

    def _channel_switched(self, event: Any) -> None:
        self.changed.emit()

    def _dimensions_changed(self, event: Any) -> None:
        self.draw()

    def _view_changed(self, event: Any = None) -> None:
        canvas, here = self._session.editor.canvas, self.planes.file_slice
        caption = ""
        if canvas and here and not self.choice.side_by_side:
            if canvas.is_finished(*here):
                caption = "Finished slice:\nunpainted is background"
            elif canvas.finished or self._session.editor.status:
                caption = "Open slice:\nunpainted is unknown"
        self.planes.mark(caption)
        self.changed.emit()


def _key(channel: Channel) -> str:
    return f"channel {channel.name}"
