"""File > Open Sample: projects with a few scans annotated."""

from pathlib import Path

from evidential_seg.workbench.samples import Sample, sample_named
from napari import Viewer, current_viewer
from napari.utils import progress
from qtpy.QtCore import QStandardPaths

from napari_evidential_seg.opening import show_panel
from napari_evidential_seg.reader import LayerData, read_scan


def open_synthetic() -> LayerData:
    return _open(sample_named("synthetic"))


def open_hippocampus() -> LayerData:
    return _open(sample_named("hippocampus"))


def _open(sample: Sample) -> LayerData:
    """It is kept with the user's application data, so what they do in it is there the next time.

    napari wants a layer back from this call, so the download cannot go on in the background.
    """
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(data) / "evidential-seg"
    project = sample.project(folder, progress)
    session = show_panel(current_viewer() or Viewer()).session
    session.open(project.root)
    session.messages.tell(sample.credit)
    ((data, options, kind),) = read_scan(str(max(sample.cohort(folder).test_images.glob("*.nii.gz"))))
    return [(data, options | {"name": "A new scan, to apply the model to", "visible": False}, kind)]
