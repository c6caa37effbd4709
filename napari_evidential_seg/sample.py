"""File > Open Sample: a project of generated scans, three of them annotated."""

from pathlib import Path

from evidential_seg.workbench.project import Project
from evidential_seg.workbench.session.session import is_project
from evidential_seg.workbench.synthetic import CLASSES, write_cohort
from qtpy.QtCore import QStandardPaths

from napari_evidential_seg.reader import LayerData, open_project, read_scan


def open_sample() -> LayerData:
    """It is kept with the user's application data, so what they do in it is there the next time."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(data) / "evidential-seg"
    cohort, project = write_cohort(folder / "sample-scans", held_out=1), folder / "sample"
    if not is_project(project):
        Project.create(project, cohort.images, cohort.labels, classes=CLASSES)
    open_project(str(project))
    ((data, options, kind),) = read_scan(str(max(cohort.test_images.glob("*.nii.gz"))))
    return [(data, options | {"name": "A new scan, to apply the model to", "visible": False}, kind)]
