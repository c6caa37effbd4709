import numpy as np
import slicer
from evidential_seg import Project
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume

from napari_evidential_seg.panel import Panel
from tests.slicer_extension.scans import GRIDS, SHAPE

RAMP = np.arange(np.prod(SHAPE), dtype=np.int16).reshape(SHAPE)
"""Each voxel has a grey of its own, which says where it is in any viewer's axes."""


def test_a_project_goes_from_napari_to_slicer_and_back(make_napari_viewer, start_module, tmp_path):
    write_volume(tmp_path / "scans" / "a.nii.gz", Volume(RAMP, GRIDS["oblique, left-handed and permuted"]))
    project = Project.create(tmp_path / "project", tmp_path / "scans", classes={3: "left", 9: "right"})
    viewer = make_napari_viewer()
    panel = Panel(viewer)
    viewer.window.add_dock_widget(panel)

    def open_in_napari():
        panel.session.open(project.root)
        panel.session.settle()
        return np.asarray(panel.stage.pool.layers["channel image"].data), panel.stage.brush.layer

    greys, layer = open_in_napari()
    stroke = panel.session.editor.canvas.stroke
    for value, where in ((3, np.s_[1:5, 2:4, 1]), (stroke, np.s_[0, :, 7])):
        layer.data_setitem(np.nonzero(np.isin(greys, RAMP[where])), value)
    panel.session.editor.finish_slice(2, 1)
    in_napari = {value: set(greys[layer.data == value]) for value in (3, stroke)}
    assert panel.session.close()

    user = start_module()
    user.press("Open folder…", project.root)
    scan = user.stage.case.reference
    for value, marked in in_napari.items():
        inside = slicer.util.arrayFromSegmentBinaryLabelmap(user.node, f"class_{value}", scan)
        assert set(slicer.util.arrayFromVolume(scan)[inside > 0]) == marked != set()
    assert user.session.editor.canvas.finished == {(2, 1)}
    revisions = user.session.editor.history
    user.saved()
    assert user.session.editor.history == revisions, "looking at a case saves nothing"
    user.paint("right", np.s_[8:13, 6:10, 4:7])
    user.module.cleanup()

    greys, layer = open_in_napari()
    expected = in_napari | {9: set(RAMP[8:13, 6:10, 4:7].ravel())}
    assert {value: set(greys[layer.data == value]) for value in np.unique(layer.data)[1:]} == expected
    assert panel.session.editor.canvas.finished == {(2, 1)}
    panel.shut_down()
