"""The ensemble and each branch side by side, each with its own uncertainty."""

from evidential_seg.project.predictions import MASK
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.scans import Scan
from napari.components import ViewerModel
from napari.layers import Layer

from napari_evidential_seg.stage.looks import channel_look, map_look, outline_look
from napari_evidential_seg.stage.pool import LayerPool
from napari_evidential_seg.stage.turning import Turn

_LAYERS_IN_A_PANE = 3


class Comparison:
    """napari's grid makes a pane of each run of layers, so these go first and all others are hidden."""

    def __init__(self, viewer: ViewerModel, session: Session) -> None:
        self._viewer, self._session = viewer, session
        self._covered: list[Layer] = []
        self._panes: dict[str, str] = {}
        self.pool = LayerPool(viewer)

    def panes(self) -> list[tuple[str, str]]:
        """The names of each mask and its map. They outlast the gap between two cases."""
        layers = self._session.prediction.layers
        self._panes = {each.name: each.title for each in layers if each.kind != "map"} or self._panes
        return [(name, UNCERTAINTY if name == MASK else f"{name}_{UNCERTAINTY}") for name in self._panes]

    @property
    def ceiling(self) -> float:
        """The branches share one scale, so that they can be compared."""
        ceilings = self._session.prediction.ceilings
        return max(
            (ceilings[doubt] for mask, doubt in self.panes() if mask != MASK and doubt in ceilings),
            default=1.0,
        )

    def show(self, scan: Scan, solid: bool) -> None:
        volumes, classes = self._session.prediction.volumes, self._session.classes.all
        turn, looks, starting = Turn(scan.case.grid), {}, not self.pool.layers
        for mask, doubt in self.panes():
            title = self._panes[mask]
            looks[title] = channel_look(
                scan.channels[0], turn, name=f"{title}: image", visible=True, solid=solid
            )
            # The space keeps napari from numbering a name that the usual outline has too.
            looks[mask] = outline_look(volumes.get(mask), classes, turn, name=f"{title} ", solid=solid)
            looks[doubt] = map_look(
                volumes.get(doubt),
                turn,
                name=f"{title}: doubt",
                solid=solid,
                ceiling=1.0 if mask == MASK else self.ceiling,
            )
        self.pool.show(looks, turn)
        shown = list(self.pool.layers.values())
        for layer in self._viewer.layers:
            if layer.visible and layer not in shown:
                self._covered.append(layer)
                layer.visible = False
        if starting:
            for layer in shown[1::_LAYERS_IN_A_PANE]:
                title_bar = layer.name_overlay
                title_bar.visible, title_bar.font_size, title_bar.position = True, 9, "top_left"
            self._viewer.canvas.grid.update({"stride": _LAYERS_IN_A_PANE, "enabled": True})
            self._viewer.reset_view()

    def end(self) -> None:
        if self.pool.layers:
            self._viewer.canvas.grid.update({"enabled": False, "stride": 1})
            self.pool.clear()
            while self._covered:
                self._covered.pop().visible = True
            self._viewer.reset_view()
