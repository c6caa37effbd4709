"""in_napari.py PROJECT: opens a trained project and the sample through napari's own plugin registry."""

import sys

import napari

PLUGIN = "napari-evidential-seg"

viewer = napari.Viewer()
_, panel = viewer.window.add_plugin_dock_widget(PLUGIN)
viewer.open(sys.argv[1], plugin=PLUGIN)
panel.session.settle()
assert panel.session.scans.current and len(viewer.layers) > 2, viewer.layers
viewer.open_sample(PLUGIN, "cohort")
panel.session.settle()
assert viewer.layers["Annotation"].data.any() and "torch" not in sys.modules
viewer.close()
