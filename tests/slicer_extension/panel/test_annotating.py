import numpy as np
import pytest
from evidential_seg import Project
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume

from EvidentialSegLib.scene import views
from tests.slicer_extension.scans import GRIDS, SHAPE

RAMP = np.arange(np.prod(SHAPE), dtype=np.int16).reshape(SHAPE)
LEFT, RIGHT = np.s_[1:5, 2:4, 1], np.s_[8:13, 6:10, 4:7]


def begin(user, folder, grid=GRIDS["left-handed"]):
    """Cases a and b, with the classes left (3) and right (9) painted on a."""
    for name in "ab":
        write_volume(folder / "scans" / f"{name}.nii.gz", Volume(RAMP, grid))
    Project.create(folder / "project", folder / "scans", classes={3: "left", 9: "right"})
    user.press("Open folder…", folder / "project")
    user.paint("left", LEFT)
    user.paint("right", RIGHT)
    expected = np.full(SHAPE, -1)
    expected[LEFT], expected[RIGHT] = 3, 9
    return expected


def segment(user, name):
    segmentation = user.node.GetSegmentation()
    return segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName(name))


@pytest.mark.parametrize("name", GRIDS)
def test_paint_strokes_and_finished_slices_reach_the_right_voxels(app, user, tmp_path, name):
    expected = begin(user, tmp_path, GRIDS[name])
    user.paint("background", np.s_[0, :, 7])
    expected[0, :, 7] = 0
    voxel, axes = (3, 7, 2), set()
    views.jump(GRIDS[name].matrix[:3] @ (*voxel, 1))
    for view in ("Red", "Green", "Yellow"):
        user.press(view)
        assert user.panel.annotate.finished[view].checked, user.errors
        axes |= user.session.editor.canvas.finished
    assert axes == set(enumerate(voxel))
    for axis, index in axes:
        plane = np.moveaxis(expected, axis, 0)[index]
        plane[plane < 0] = 0
    np.testing.assert_array_equal(user.saved(), expected)
    assert user.session.editor.status == "partial"


def test_a_view_that_cuts_across_slices_finishes_none(app, user, tmp_path):
    begin(user, tmp_path, GRIDS["oblique"])
    app.views["Red"].GetSliceNode().SetOrientation("Axial")
    user.press("Red")
    assert "Rotate to volume plane" in user.errors[0]
    assert not user.session.editor.canvas.finished and not user.panel.annotate.finished["Red"].checked


def test_the_key_finishes_the_slice_under_the_mouse_and_takes_that_back(app, user, tmp_path):
    begin(user, tmp_path)
    views.jump(GRIDS["left-handed"].matrix[:3] @ (3, 7, 2, 1))
    crosshair = app.scene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
    crosshair.SetCursorPositionXYZ([5.0, 5.0, 0.0], app.views["Green"].GetSliceNode())
    for finished in ({(1, 7)}, set()):
        user.key("D")
        assert user.session.editor.canvas.finished == finished


def test_the_timer_autosaves_also_from_another_module(user, tmp_path):
    expected = begin(user, tmp_path)
    user.module.exit()
    assert not user.panel.annotate.editor.widget.has_shortcuts
    user.wait(lambda: user.session.editor.status == "draft")
    project = Project.open(tmp_path / "project")
    np.testing.assert_array_equal(project.annotations.load(project.cases.get("a"), 1).array, expected)


def test_deleting_re_adding_and_reordering_change_no_value(user, tmp_path):
    expected = begin(user, tmp_path)
    segmentation = user.node.GetSegmentation()
    segmentation.SetSegmentIndex("class_9", 0)
    np.testing.assert_array_equal(user.saved(), expected)
    segmentation.RemoveSegment("class_3")
    assert set(np.unique(user.saved())) == {-1, 9}
    segmentation.AddEmptySegment("", "new")
    user.paint("new", LEFT)
    segment(user, "new").SetName("Left")
    np.testing.assert_array_equal(user.saved(), expected)
    assert segmentation.GetNumberOfSegments() == 3
    assert [(each.value, each.name) for each in user.session.classes.all] == [(3, "left"), (9, "right")]


def test_a_segment_renames_and_recolours_its_class(user, tmp_path):
    expected = begin(user, tmp_path)
    segment(user, "left").SetColor(1, 0, 1)
    segment(user, "left").SetName("Läsion <b>")
    user.rest()
    segment(user, "right").SetName("läsion <b>")
    np.testing.assert_array_equal(user.saved(), expected)
    first = user.session.project.classes.get(3)
    assert (first.name, first.colour) == ("Läsion <b>", "#ff00ff")
    assert "Two classes" in user.errors[0] and segment(user, "right")


def test_overlap_is_reported(user, tmp_path):
    expected = begin(user, tmp_path)
    user.paint("left", np.s_[8, 6:9, 4], overlap=True)
    expected[8, 6:9, 4] = 3
    np.testing.assert_array_equal(user.saved(), expected)
    assert "left and right overlap in 3 voxels, which are saved as left" in user.panel.annotate.remarks.text


def test_a_segment_of_no_class_is_kept_until_it_gets_one(user, tmp_path):
    expected = begin(user, tmp_path)
    user.node.GetSegmentation().AddEmptySegment("", "cyst")
    user.paint("cyst", np.s_[6, 0:3, 0])
    np.testing.assert_array_equal(user.saved(), expected)
    user.press("Next")
    user.press("Previous")
    assert "cyst" in user.panel.annotate.remarks.text
    user.add_class("cyst")
    expected[6, 0:3, 0] = 10
    np.testing.assert_array_equal(user.saved(), expected)
    assert not list((tmp_path / "project").rglob("*.nrrd")) and not user.errors


def test_changing_cases_leaves_no_nodes_but_the_users(app, user, tmp_path):
    tree, before = app.scene.GetSubjectHierarchyNode(), app.node_ids()
    expected = begin(user, tmp_path)
    mine = app.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "mine")
    tree.CreateItem(tree.GetItemParent(tree.GetItemByDataNode(user.node)), mine)
    count = len(app.node_ids())
    user.key("PgDown")
    assert user.session.scans.name == "b" and len(app.node_ids()) == count
    np.testing.assert_array_equal(user.saved("a"), expected)
    user.module.cleanup()
    assert app.node_ids() == before | {mine.GetID()} and tree.GetNumberOfItems() == 1


@pytest.mark.parametrize("mishap", ["close scene", "delete annotation", "delete scan", "harden", "quit"])
def test_no_work_is_lost(app, start_module, tmp_path, mishap):
    user = start_module()
    expected = begin(user, tmp_path)
    scan = user.stage.case.reference
    app.transform(scan, shift=(9, 0, 4), degrees=20)
    if mishap == "close scene":
        app.scene.Clear(0)
    elif mishap == "harden":
        user.saved()
        scan.HardenTransform()
    elif mishap == "quit":
        user.module.cleanup()
        user = start_module()
        user.press("Open folder…", tmp_path / "project")
    else:
        app.scene.RemoveNode(scan if mishap == "delete scan" else user.node)
    np.testing.assert_array_equal(user.saved("a"), expected)
    user.open_case("a")
    user.paint("left", np.s_[0, 0, 0])
    expected[0, 0, 0] = 3
    np.testing.assert_array_equal(user.saved(), expected)


def test_revisions_and_a_late_class(user, tmp_path):
    expected = begin(user, tmp_path)
    user.press("Use strokes only")
    user.press("Case is complete")
    np.testing.assert_array_equal(user.saved(), np.maximum(expected, 0))
    user.add_class("late")
    assert user.panel.annotate.editor.value == 10
    user.press("Keep every piece of the selected class")
    user.press("I have checked the new classes")
    assert user.session.project.classes.get("late").keep_all_pieces
    assert user.session.editor.history[-1].covers == (3, 9, 10)
    user.panel.annotate.revisions.select(
        next(r.number for r in user.session.editor.history if r.status == "partial")
    )
    user.press("Restore")
    np.testing.assert_array_equal(user.saved(), expected)
    np.testing.assert_array_equal(user.shown(user.node), np.maximum(expected, 0))


def test_another_segmentation_is_taken_where_it_shows(app, user, tmp_path):
    expected = begin(user, tmp_path)
    other = app.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "other")
    other.GetSegmentation().CopySegmentFromSegmentation(user.node.GetSegmentation(), "class_3")
    app.transform(other, shift=(0, 0, 6))
    user.panel.annotate.other.setCurrentNode(other)
    user.press("Take its segments")
    taken = expected.copy()
    taken[1:5, 2:4, 3] = 3
    np.testing.assert_array_equal(user.saved(), taken)
    user.press("Take back the last mask or prediction")
    np.testing.assert_array_equal(user.saved(), expected)
