"""The plane that is shown, the slice in it, and the side markers."""

from napari.components import ViewerModel
from napari.components.overlays import TextOverlay
from psygnal import Signal

from napari_evidential_seg.stage.turning import Turn, own_layers

PLANES = ("Axial", "Coronal", "Sagittal", "3-D")
SOLID = 3

_ENDS = ("SI", "AP", "RL")
_EDGES = ("top_center", "bottom_center", "middle_left", "middle_right")
_CAPTION = "top_left"
_THICK = 1.5


class Planes:
    """Layers of other plugins may have more axes than three. Ours are the last three."""

    going_solid = Signal()
    """Before the change to 3-D, in which napari can draw no outline."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self.turn: Turn | None = None

    @property
    def plane(self) -> int:
        """An index into `PLANES`, and but for `SOLID` the axis that is sliced."""
        dims = self._viewer.dims
        across = [axis for axis in range(3) if axis + dims.ndim - 3 not in dims.displayed]
        return across[0] if dims.ndisplay == 2 and across else SOLID

    @property
    def file_slice(self) -> tuple[int, int] | None:
        """The file's (axis, index) of the slice on the screen."""
        if self.turn is None or (axis := self.plane) == SOLID or self._viewer.dims.ndim < 3:
            return None
        index = round(self._viewer.dims.point[axis - 3] / self.turn.scale[axis])
        return self.turn.file_slice(axis, index) if 0 <= index < self.turn.shape[axis] else None

    def show(self, plane: int) -> None:
        dims, camera = self._viewer.dims, self._viewer.scene.camera
        if dims.ndim < 3:
            return
        if plane == SOLID:
            self.going_solid.emit()
        first = dims.ndim - 3
        order = sorted(range(3), key=lambda axis: axis != plane)
        dims.order = (*range(first), *(first + axis for axis in order))
        dims.ndisplay = 3 if plane == SOLID else 2
        camera.orientation = ("towards", "down", "right")
        dims.last_used = first + order[0]
        self._viewer.reset_view(layers=own_layers(self._viewer) or None)

    def begin(self, turn: Turn) -> None:
        """Centres a new scan. The first, or a flat one, is shown in the plane that it was acquired in."""
        earlier, self.turn = self.turn, turn
        thickest = max(range(3), key=lambda axis: (turn.shape[axis] == 1, turn.scale[axis]))
        clear = turn.shape[thickest] == 1 or turn.scale[thickest] > _THICK * min(turn.scale)
        dims = self._viewer.dims
        dims.set_axis_label(range(dims.ndim - 3, dims.ndim), ("z", "y", "x"))
        self.go_to(tuple(size // 2 for size in turn.shape))
        self.show(self.plane if earlier and 1 not in turn.shape else thickest if clear else 0)

    def go_to(self, index: tuple[int, ...]) -> tuple[float, ...]:
        """Takes a turned index, and returns its place in the world."""
        assert self.turn
        point = tuple(at * size for at, size in zip(index, self.turn.scale, strict=True))
        self._viewer.dims.set_point(range(self._viewer.dims.ndim - 3, self._viewer.dims.ndim), point)
        return point

    def mark(self, caption: str) -> None:
        """The letters follow napari's own axis and camera controls too."""
        dims, letters = self._viewer.dims, ""
        shown = [axis + 3 - dims.ndim for axis in dims.displayed]
        if self.turn and self.turn.grid.has_orientation and dims.ndisplay == 2 and min(shown) >= 0:
            for axis, direction in zip(shown, self._viewer.scene.camera.orientation2d, strict=True):
                letters += _ENDS[axis] if direction in ("down", "right") else _ENDS[axis][::-1]
        for position, text in zip((*_EDGES, _CAPTION), (*letters.ljust(4), caption), strict=True):
            self._write(position, text.strip())

    def _write(self, position: str, text: str) -> None:
        overlays, key = self._viewer.canvas.overlays, f"evidential_seg_{position}"
        if key not in overlays:
            if not text:
                return
            overlays[key] = TextOverlay(
                position=position, font_size=9 if position == _CAPTION else 11, gridded=True
            )
        overlays[key].text, overlays[key].visible = text, bool(text)
