"""Layers that the user or another plugin made, as volumes, and results as layers on top of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from evidential_seg.project.predictions import MASK
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.placement import resample
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.applier import Applied
from evidential_seg.workbench.session.layers import ceiling
from napari.components import ViewerModel
from napari.layers import Layer

from napari_evidential_seg.stage import looks
from napari_evidential_seg.stage.turning import GRID, Turn

Show = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Taken:
    volume: Volume
    show: Show
    """Turns an array on the volume's grid to the layer's axes."""
    file: Path | None = None
    """Which holds exactly these voxels."""
    turned: bool = False
    """The layer shows it as the panel would."""

    @classmethod
    def of(cls, layer: Layer) -> Self:
        """Most readers drop a scan's geometry, so it is read from the layer's file where that fits."""
        if getattr(layer, "rgb", False) or layer.ndim not in (2, 3):
            raise UserError(
                f"{layer.name} is not a grey 2-D or 3-D image.",
                "Split it into one layer for each channel, or add its file to a project.",
            )
        data = np.asarray(layer.data[0] if layer.multiscale else layer.data)

        def reverse(array: np.ndarray) -> np.ndarray:
            return array.T if data.ndim == 3 else array.T[0]

        if layer.source.path:
            with suppress(UserError):
                stored = read_volume(Source(path=Path(layer.source.path)))
                turned = GRID in layer.metadata
                ways: list[Show] = [Turn(stored.grid).show] if turned else [reverse, np.asarray]
                for show in ways:
                    if stored.grid.has_geometry and np.array_equal(show(stored.array), data):
                        return cls(stored, show, Path(layer.source.path), turned)
        if (grid := layer.metadata.get(GRID)) and (turn := Turn(grid)).shape == data.shape:
            return cls(Volume(turn.orientation.undo(data), grid), turn.show, turned=True)
        array, spacing = np.atleast_3d(data.T), (*np.abs(layer.scale)[::-1].tolist(), 1.0)[:3]
        return cls(
            Volume(array, Grid.unplaced(array.shape, None if set(spacing) == {1} else spacing)), reverse
        )


def mask_on(layer: Layer, grid: Grid) -> Volume:
    """A layer with no geometry of its own is taken to have been made from the image as it is shown."""
    taken, turn = Taken.of(layer), Turn(grid)
    if taken.file or taken.turned:
        same = taken.volume.grid.matches(grid)
        return Volume(taken.volume.array if same else resample(taken.volume, grid, labels=True), grid)
    if layer.source.path and grid.has_orientation:
        raise UserError(
            f"{layer.name} came from a file, and it is not known how its axes lie on this scan.",
            "Save it with its scan's geometry, and add it under Cases > Add.",
        )
    shown = taken.volume.array.T
    if shown.shape != turn.shape:
        raise UserError(
            f"{layer.name} has the shape {shown.shape}, but the open case has {turn.shape}.",
            "Make the mask from this case's image layer.",
        )
    return Volume(turn.orientation.undo(shown), grid)


def placement_of(layer: Layer) -> dict[str, Any]:
    return {name: getattr(layer, name) for name in ("scale", "translate", "rotate", "shear")} | {
        "affine": layer.affine.affine_matrix
    }


def add_result(viewer: ViewerModel, applied: Applied, taken: Taken, placement: dict[str, Any]) -> None:
    """Ordinary layers, which the user can edit and save. Only the mask and its uncertainty are shown."""
    colours = looks.label_colours({label.value: label.colour for label in applied.classes})
    for layer, volume in reversed(list(applied.volumes.items())):
        options = {
            "name": f"{applied.name}: {layer.title}",
            "visible": layer.name in (MASK, UNCERTAINTY),
            **placement,
        }
        if taken.turned:
            options["metadata"] = {GRID: volume.grid}
        if layer.kind == "map":
            viewer.add_image(
                taken.show(volume.array),
                colormap=looks.map_colours(layer.scale),
                contrast_limits=(0, 255 * ceiling(layer.name, volume)),
                rgb=False,
                **options,
            )
        else:
            viewer.add_labels(np.array(taken.show(volume.array)), colormap=colours, opacity=0.5, **options)
