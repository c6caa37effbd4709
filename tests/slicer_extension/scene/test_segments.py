import numpy as np
import pytest
import slicer
import vtk
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.placement import resample
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume

from EvidentialSegLib.scene import segments
from EvidentialSegLib.scene.geometry import Lattice, volume_of
from tests.slicer_extension.headless import Editor
from tests.slicer_extension.scans import GRIDS, SHAPE, STROKE, lopsided

KINDS = [
    segments.Kind(3, "left", "#ff0000"),
    segments.Kind(300, "right", "#00ff00"),
    segments.Kind(7, "empty", "#0000ff"),
    segments.Kind(STROKE, "Background", "#808080"),
]
RAMP = np.arange(np.prod(SHAPE), dtype=np.int16).reshape(SHAPE)


class Shown:
    def __init__(self, app, grid=GRIDS["plain"]):
        self.grid, self.lattice = grid, Lattice(grid)
        self.scan = app.scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
        self.lattice.fill(self.scan, RAMP)
        self.node = app.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
        self.node.CreateDefaultDisplayNodes()
        self.node.SetReferenceImageGeometryParameterFromVolumeNode(self.scan)
        segments.write(self.node, lopsided(), KINDS, self.lattice)
        self.editor = Editor().edit(self.node, self.scan)

    def read(self):
        return segments.flatten(self.node, segments.values_of(self.node), self.lattice, self.scan, STROKE)


@pytest.mark.parametrize("name", GRIDS)
def test_a_stroke_changes_its_own_voxels_and_no_other(app, name):
    shown, expected = Shown(app, GRIDS[name]), lopsided()
    np.testing.assert_array_equal(shown.read().labels, expected)
    shown.editor.paint("empty", np.s_[3:7, 3, 1:3], shown.grid)
    expected[3:7, 3, 1:3] = 7
    np.testing.assert_array_equal(shown.read().labels, expected)


@pytest.mark.parametrize("name", [name for name in GRIDS if name != "sheared"])
def test_nodes_lie_where_slicers_own_reader_puts_the_file(app, name, tmp_path):
    shown = Shown(app, GRIDS[name])
    write_volume(tmp_path / "scan.nii.gz", Volume(RAMP, shown.grid))
    loaded = app.load(tmp_path / "scan.nii.gz")
    voxels = slicer.util.arrayFromVolume(loaded)
    np.testing.assert_array_equal(slicer.util.arrayFromVolume(shown.scan), voxels)
    assert volume_of(loaded).grid.matches(volume_of(shown.scan).grid)
    marked = slicer.util.arrayFromSegmentBinaryLabelmap(shown.node, "class_3", loaded)
    assert set(voxels[marked > 0]) == set(RAMP[lopsided() == 3])


def test_overlap_goes_to_the_smaller_segment_in_any_order(app):
    shown, expected = Shown(app), lopsided()
    shown.editor.paint("left", np.s_[7:10, 6, 4], shown.grid, overlap=True)
    shown.editor.paint("Background", np.s_[1, 2, 0], shown.grid, overlap=True)
    expected[7:10, 6, 4] = 3
    for place in (3, 0):
        shown.node.GetSegmentation().SetSegmentIndex("class_3", place)
        np.testing.assert_array_equal(shown.read().labels, expected)
        assert shown.read().overlaps == {(3, 300): 2, (3, STROKE): 1}


def test_segments_are_read_as_they_show_on_the_scan(app):
    shown = Shown(app)
    app.transform(shown.scan, shown.node, shift=(40, 3, -9), degrees=33)
    np.testing.assert_array_equal(shown.read().labels, lopsided())
    shown.scan.SetAndObserveTransformNodeID(None)
    app.transform(shown.node, shift=(1, 0, 0))
    np.testing.assert_array_equal(shown.read().labels, np.roll(lopsided(), 1, axis=0))


def test_a_finer_editing_geometry_gives_the_same_mask(app):
    shown = Shown(app)
    fine = shown.lattice.blank_image()
    fine.SetSpacing(np.array(fine.GetSpacing()) / 3)
    fine.SetExtent(-1, 40, -1, 31, -1, 22)
    image = shown.node.GetBinaryLabelmapInternalRepresentation("class_3")
    slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(image, fine, image)
    assert image.GetSpacing() == fine.GetSpacing()
    np.testing.assert_array_equal(shown.read().labels, lopsided())


def test_the_fingerprint_sees_paint_and_undo_but_not_reading(app):
    shown = Shown(app)
    seen = [segments.fingerprint(shown.node, shown.scan)]
    shown.read()
    assert segments.fingerprint(shown.node, shown.scan) == seen[0]
    shown.editor.paint("left", np.s_[0, 0, 0], shown.grid)
    seen.append(segments.fingerprint(shown.node, shown.scan))
    shown.editor.logic.Undo()
    assert len({*seen, segments.fingerprint(shown.node, shown.scan)}) == 3
    np.testing.assert_array_equal(shown.read().labels, lopsided())


def test_writing_again_can_be_undone_and_keeps_the_surface(app):
    shown = Shown(app)
    shown.node.CreateClosedSurfaceRepresentation()
    shown.editor.logic.SaveStateForUndo()
    segments.write(shown.node, np.full(SHAPE, 7), KINDS, shown.lattice)
    assert (shown.read().labels == 7).all()
    assert shown.node.GetClosedSurfaceInternalRepresentation("class_7").GetNumberOfPoints()
    shown.editor.logic.Undo()
    np.testing.assert_array_equal(shown.read().labels, lopsided())


def test_a_scene_volume_is_taken_where_it_shows(app):
    shown = Shown(app, GRIDS["left-handed"])
    parent = app.transform(shown.scan, shift=(5, -2, 1), degrees=30)
    moved = shown.grid.from_affine(SHAPE, slicer.util.arrayFromTransformMatrix(parent) @ shown.grid.matrix)
    np.testing.assert_array_equal(resample(volume_of(shown.scan), moved, labels=True), RAMP)
    assert shown.lattice.holds(shown.scan), "the user's node must not change"


def test_a_warped_scene_volume_is_resampled(app):
    shown, warp = Shown(app), vtk.vtkThinPlateSplineTransform()
    corners = np.array([[0, 0, 0], [50, 0, 0], [0, 50, 0], [0, 0, 50], [50, 50, 50]])
    for place, shift in ((warp.SetSourceLandmarks, 0), (warp.SetTargetLandmarks, (2, 0, 0))):
        points = vtk.vtkPoints()
        for corner in corners + shift:
            points.InsertNextPoint(corner)
        place(points)
    warp.SetBasisToR()
    app.transform(shown.scan).SetAndObserveTransformToParent(warp)
    taken = resample(volume_of(shown.scan), shown.grid, labels=True)
    np.testing.assert_allclose(taken[3:-1, 1:-1, 1:-1], RAMP[1:-3, 1:-1, 1:-1], atol=1)


def test_a_colour_volume_is_refused_by_name(app):
    node = app.scene.AddNewNodeByClass("vtkMRMLVectorVolumeNode", "photo")
    slicer.util.updateVolumeFromArray(node, np.zeros((2, 3, 4, 3), np.uint8))
    with pytest.raises(UserError, match="photo"):
        volume_of(node)
