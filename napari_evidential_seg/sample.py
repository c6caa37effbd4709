"""File > Open Sample: a project of generated scans, three of them annotated."""

from pathlib import Path

from evidential_seg.workbench.session.session import SAMPLE_SCANS, sample_project
from evidential_seg.workbench.synthetic import Cohort
from qtpy.QtCore import QStandardPaths

from napari_evidential_seg.reader import LayerData, open_folder, read_scan


def open_sample() -> LayerData:
    """It is kept with the user's application data, so what they do in it is there the next time."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(data) / "evidential-seg"
    open_folder(str(sample_project(folder).root))
    ((data, options, kind),) = read_scan(
        str(max(Cohort.at(folder / SAMPLE_SCANS).test_images.glob("*.nii.gz")))
    )
    return [(data, options | {"name": "A new scan, to apply the model to", "visible": False}, kind)]
