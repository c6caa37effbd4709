"""The ensemble and each branch side by side, each with its own uncertainty."""

from evidential_seg.workbench.session import Session, layers
from evidential_seg.workbench.session.scans import Channel
from napari.components import ViewerModel
from napari.layers import Layer

from napari_evidential_seg.stage.looks import Window, channel_look, map_look, outline_look
from napari_evidential_seg.stage.pool import LayerPool
from napari_evidential_seg.stage.turning import Turn

_LAYERS_IN_A_PANE = 3


class Comparison:
    """napari's grid makes a pane of each run of layers, so these go first and all others are hidden."""

    def __init__(self, viewer: ViewerModel, session: Session) -> None:
        self._viewer, self._session = viewer, session
        self._covered: list[Layer] = []
        self._panes: list[layers.Layer] = []
        self.pool = LayerPool(viewer)

    def panes(self) -> list[layers.Layer]:
        """The masks. They outlast the gap between two cases."""
        panes = [each for each in self._session.prediction.layers if each.kind != "map"] or self._panes
        if panes != self._panes:
            self.end()
        self._panes = panes
        return panes

    @property
    def ceiling(self) -> float:
        """The branches share one scale, so that they can be compared."""
        ceilings = self._session.prediction.ceilings
        own = (pane.doubt for pane in self._panes if pane.kind == "branch")
        return max((ceilings[doubt] for doubt in own if doubt in ceilings), default=1.0)

    def covers(self, layer: Layer) -> bool:
        """It is hidden only for as long as this lasts."""
        return layer in self._covered

    def show(self, channel: Channel, window: Window, solid: bool) -> None:
        volumes, classes, panes = self._session.prediction.volumes, self._session.classes.all, self.panes()
        turn, looks, starting = Turn(channel.volume.grid), {}, not self.pool.layers
        view = self._view() if starting else None
        for pane in panes:
            looks[f"{pane.name} image"] = channel_look(
                channel, turn, name=f"{pane.title}: image", visible=True, solid=solid, window=window
            )
            looks[f"{pane.name} doubt"] = map_look(
                volumes.get(pane.doubt or ""),
                turn,
                name=f"{pane.title}: doubt",
                solid=solid,
                ceiling=self.ceiling if pane.kind == "branch" else 1.0,
            )
            # The space keeps napari from numbering a name that the usual outline has too.
            looks[pane.name] = outline_look(
                volumes.get(pane.name), classes, turn, name=f"{pane.title} ", solid=solid
            )
        self.pool.show(looks, turn)
        shown = list(self.pool.layers.values())
        for layer in self._viewer.layers:
            if layer.visible and layer not in shown:
                self._covered.append(layer)
                layer.visible = False
        if view:
            for layer in shown[2::_LAYERS_IN_A_PANE]:
                title_bar = layer.name_overlay
                title_bar.visible, title_bar.font_size, title_bar.position = True, 9, "top_left"
            self._viewer.canvas.grid.update({"stride": _LAYERS_IN_A_PANE, "enabled": True})
            self._restore(*view)

    def end(self) -> None:
        if self.pool.layers:
            view = self._view()
            self._viewer.canvas.grid.update({"enabled": False, "stride": 1})
            self.pool.clear()
            while self._covered:
                self._covered.pop().visible = True
            self._restore(*view)

    def _view(self) -> tuple[tuple[float, ...], float]:
        """The centre, and how far the user has zoomed in on the whole picture."""
        camera = self._viewer.scene.camera
        centre, zoom = camera.center, camera.zoom
        self._viewer.fit_to_view()
        return centre, zoom / camera.zoom

    def _restore(self, centre: tuple[float, ...], closeness: float) -> None:
        self._viewer.fit_to_view()
        camera = self._viewer.scene.camera
        camera.center, camera.zoom = centre, camera.zoom * closeness
