"""File > Open, and dropping on the canvas: folders, scans and Slicer's segmentations."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from evidential_seg.project.store import PROJECT_FILE
from evidential_seg.specs.errors import UserError

from napari_evidential_seg.opening import is_panel_open, show_panel

LayerData = list[tuple[Any, ...]]
NO_LAYERS: LayerData = [(None,)]
"""Tells napari that the path was read, though the reader itself adds nothing."""


def get_reader(path: str | list[str]) -> Callable[[str], LayerData] | None:
    if not isinstance(path, str):
        return None
    if path.lower().endswith(".seg.nrrd"):
        return read_segmentation
    if Path(path).is_file():
        return read_scan
    may_be_scans = Path(path).is_dir() and Path(path).suffix != ".zarr" and is_panel_open()
    return open_folder if may_be_scans or (Path(path) / PROJECT_FILE).is_file() else None


def open_folder(path: str) -> LayerData:
    from napari import Viewer, current_viewer

    show_panel(current_viewer() or Viewer()).session.open_folder(Path(path))
    return NO_LAYERS


def read_scan(path: str) -> LayerData:
    """Turned like a case and with its geometry, so that a model can be applied to it or a mask taken."""
    from evidential_seg.volumes.labels import as_labels, count_labels
    from evidential_seg.volumes.reading import read_volume
    from evidential_seg.volumes.source import Source
    from evidential_seg.workbench.session.editor import MOST_CLASSES_OF_A_MASK
    from evidential_seg.workbench.session.scans import Channel

    from napari_evidential_seg.stage.turning import GRID, Turn

    name, volume = Path(path).name.partition(".")[0], read_volume(Source(path=Path(path)))
    turn = Turn(volume.grid)
    options = {"name": name, "scale": turn.scale, "metadata": {GRID: turn.grid}}
    with suppress(UserError):
        labels = as_labels(volume.array, name)
        if len(count_labels(labels)) <= MOST_CLASSES_OF_A_MASK and not labels.all():
            return [(turn.show(labels), options, "labels")]
    window = Channel.of(name, volume).window
    return [(turn.show(volume.array), options | {"contrast_limits": window, "rgb": False}, "image")]


def read_segmentation(path: str) -> LayerData:
    """One labels layer with the segments' names and colours. It lies on the open case, if there is one."""
    from evidential_seg.project.classes import PALETTE
    from evidential_seg.volumes.masks import read_mask
    from evidential_seg.volumes.reading import read_header
    from evidential_seg.volumes.source import Source
    from napari import current_viewer

    from napari_evidential_seg.stage.looks import label_colours
    from napari_evidential_seg.stage.turning import GRID, Turn, grid_on_show

    source, viewer = Source(path=Path(path)), current_viewer()
    grid = (viewer and grid_on_show(viewer)) or read_header(source).grid
    mask, turn = read_mask([source], grid), Turn(grid)
    colours = {value: mask.colours.get(value, PALETTE[value % len(PALETTE)]) for value in mask.names}
    options = {
        "name": source.path.name[: -len(".seg.nrrd")],
        "scale": turn.scale,
        "metadata": {GRID: grid},
        "colormap": label_colours(colours) if colours else None,
        "features": {"index": list(mask.names), "name": list(mask.names.values())},
    }
    return [(turn.show(mask.volume.array), options, "labels")]
