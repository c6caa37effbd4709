"""How each kind of layer is drawn. A look describes a layer without making one.

A layer with nothing to show gets empty data and stays visible: each switch makes napari rebuild its scene.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from evidential_seg.specs.classes import LabelClass
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.canvas import KNOWN_COLOUR, STROKE_COLOUR, Canvas
from evidential_seg.workbench.session.layers import DOUBT, Scale
from evidential_seg.workbench.session.scans import Channel
from napari.layers import Image, Labels, Layer, Points
from napari.utils import Colormap, DirectLabelColormap

from napari_evidential_seg.stage.turning import Computed, Turn

Window = tuple[float, float]

_RINGS_ACROSS = 7
_SCALE_PREFIX = "evseg "
_CHANNEL_COLOURS = {"red", "green", "blue"}


@dataclass(frozen=True)
class Look:
    kind: type[Layer]
    source: object
    """The data is made again only when this differs."""
    data: Callable[[], Any]
    style: dict[str, Any]
    """Layer attributes. Each is set only when its value here changes, so the user's own settings last."""
    colours: Mapping[int, str] | None = None


def label_colours(colours: Mapping[int, str]) -> DirectLabelColormap:
    clear: dict[Any, Any] = {None: "transparent", 0: "transparent"}
    return DirectLabelColormap(color_dict=clear | dict(colours))


def is_colour(channel: Channel) -> bool:
    """Red, green and blue are shown together."""
    return channel.name in _CHANNEL_COLOURS


def channel_look(
    channel: Channel, turn: Turn, *, name: str, visible: bool, solid: bool, window: Window | None = None
) -> Look:
    coloured = is_colour(channel)
    style = {
        "name": name,
        "visible": visible or coloured,
        "opacity": 0.35 if solid else 1.0,
        "colormap": channel.name if coloured else "gray",
        "blending": "additive" if coloured else "translucent_no_depth",
        "contrast_limits": window or channel.window,
    }
    return Look(Image, channel, lambda: turn.show(channel.volume.array), style)


def outline_look(
    mask: Volume | None, classes: Sequence[LabelClass], turn: Turn, *, name: str, solid: bool = False
) -> Look:
    """`solid` is for 3-D, which has no outlines."""
    style = {
        "name": name,
        "visible": mask is not None or not solid,
        "contour": 0 if solid else 1,
        "opacity": 0.9 if solid else 0.8,
    }
    colours = {label.value: label.colour for label in classes}
    return Look(Labels, mask, lambda: _shown(mask, turn), style | {"editable": False}, colours)


def map_look(
    doubt: Volume | None, turn: Turn, *, name: str, ceiling: float, solid: bool, scale: Scale = DOUBT
) -> Look:
    style = {
        "name": name,
        "visible": not solid,
        "colormap": map_colours(scale),
        "blending": "translucent_no_depth",
        "contrast_limits": (0.0, ceiling),
    }
    return Look(
        Image, doubt, lambda: Computed(lambda part: part / 255, np.float32, _shown(doubt, turn)), style
    )


def paint_look(canvas: Canvas | None, classes: Sequence[LabelClass], turn: Turn) -> Look:
    """Its data is a view of the canvas, so a stroke lands in the file's own voxels."""
    style = {"name": "Annotation", "opacity": 0.5}
    colours = {label.value: label.colour for label in classes} | {
        canvas.stroke if canvas else 255: STROKE_COLOUR
    }
    paint = Volume(canvas.paint, canvas.grid) if canvas else None
    return Look(
        Labels, canvas, lambda: _shown(paint, turn), style | {"editable": canvas is not None}, colours
    )


def finished_look(canvas: Canvas | None, turn: Turn, *, visible: bool) -> Look:
    """A tint on finished slices, which other planes show as stripes."""
    finished = canvas.finished if canvas and not canvas.whole else frozenset()

    def data() -> Computed:
        shape = turn.grid.shape
        stripes = (
            np.isin(at, [i for a, i in finished if a == axis])
            for axis, at in enumerate(np.indices(shape, sparse=True))
        )
        return Computed(
            lambda i, j, k: i | j | k,
            np.uint8,
            *(turn.show(np.broadcast_to(each, shape)) for each in stripes),
        )

    style = {
        "name": "Finished slices",
        "visible": visible and bool(finished),
        "opacity": 0.11,
        "editable": False,
    }
    return Look(Labels, finished, data, style, {1: KNOWN_COLOUR})


def spot_look(index: tuple[int, int, int] | None, turn: Turn) -> Look:
    """A ring around a voxel of the file."""
    style = {"name": "Doubtful spot", "editable": False}
    points = [turn.orientation.apply_index(index)] if index else []
    rings = {
        "current_size": max(turn.shape) / _RINGS_ACROSS,
        "current_face_color": "transparent",
        "current_border_color": "white",
        "current_border_width": 0.05,
    }
    return Look(Points, index, lambda: np.reshape(points, (-1, 3)), style | rings)


def _shown(volume: Volume | None, turn: Turn) -> np.ndarray:
    return turn.show(volume.array) if volume else np.broadcast_to(np.uint8(0), turn.shape)


@cache
def map_colours(scale: Scale) -> Colormap:
    controls, colours = zip(*scale.colours, strict=True)
    return Colormap(list(colours), controls=list(controls), name=_SCALE_PREFIX + scale.name)


def is_map(layer: Image) -> bool:
    return layer.colormap.name.startswith(_SCALE_PREFIX)
