"""Finding or opening a viewer's one panel."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from napari import Viewer

    from napari_evidential_seg.panel import Panel

PLUGIN = "napari-evidential-seg"


def show_panel(viewer: Viewer) -> Panel:
    dock, panel = viewer.window.add_plugin_dock_widget(PLUGIN)
    dock.show()
    return panel


def is_panel_open() -> bool:
    from napari import current_viewer

    viewer = current_viewer()
    return viewer is not None and any(PLUGIN in title for title in viewer.window.dock_widgets)
