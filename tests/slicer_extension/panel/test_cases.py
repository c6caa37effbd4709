import shutil

import numpy as np
import slicer
from evidential_seg.volumes.placement import resample
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume

from tests.slicer_extension.scans import GRIDS, SHAPE

RAMP = np.arange(np.prod(SHAPE), dtype=np.int16).reshape(SHAPE)
GRID = GRIDS["oblique, left-handed and permuted"]


def load(app, path, array=RAMP):
    write_volume(path, Volume(array, GRID))
    return app.load(path)


def add(user, *nodes, name="", paths=()):
    user.panel.cases.channel_count.setValue(len(nodes))
    user.panel.cases.case_name.setText(name)
    for selector, node in zip(user.panel.cases.pickers.selectors, nodes, strict=False):
        selector.setCurrentNode(node)
    user.press("Add case", *paths)
    assert not user.errors
    return user.session.scans.current.case


def test_a_loaded_file_keeps_its_own_grid_and_an_edited_one_is_copied(app, user, tmp_path):
    node = load(app, tmp_path / "scan.nii.gz")
    case = add(user, node, paths=[tmp_path / "project"])
    assert case.reference.path == tmp_path / "scan.nii.gz" and case.grid.matches(GRID)
    slicer.util.arrayFromVolume(node)[:] *= 2
    copy = add(user, node, name="3: T1 / axial")
    assert copy.name == "3: T1 / axial" and copy.reference.path.is_relative_to(tmp_path / "project")
    np.testing.assert_array_equal(resample(read_volume(copy.reference), GRID, labels=True), 2 * RAMP)


def test_transformed_channels_are_taken_where_they_show(app, user, tmp_path):
    first, second = load(app, tmp_path / "t1.nrrd"), load(app, tmp_path / "ct.nrrd", RAMP - 1000)
    parent = app.transform(first, second, shift=(12, 0, -5), degrees=40)
    user.press("New project…", tmp_path / "project")
    case = add(user, first, second)
    moved = GRID.from_affine(SHAPE, slicer.util.arrayFromTransformMatrix(parent) @ GRID.matrix)
    for source, array in zip(case.channels.values(), (RAMP, RAMP - 1000), strict=True):
        np.testing.assert_array_equal(resample(read_volume(source), moved, labels=True), array)
    user.choose(user.panel.header.channel, "channel2")
    user.choose(user.panel.header.window, "Lung")
    shown = app.views["Red"].GetBackgroundLayer().GetVolumeNode()
    assert shown is user.panel.annotate.editor.widget.sourceVolumeNode() is user.stage.case.channels[1]
    assert shown.GetDisplayNode().GetWindowLevelMin() == -1350


def test_bad_input_is_explained_in_the_panel(user, cohort, tmp_path):
    user.press("Add case")
    assert "No volume is chosen" in user.panel.message.text
    (cohort.images / "broken.nii.gz").write_text("not a scan")
    user.panel.cases.options.answers["voxel_size"].setText("1, x")
    user.press("Open folder…", cohort.images)
    assert "--voxel-size" in user.panel.message.text and user.session.project is None
    user.panel.cases.options.answers["voxel_size"].setText("")
    user.press("Open folder…", cohort.images)
    assert "broken" in user.panel.message.text and len(user.panel.cases.order()) == 5
    user.open_case("broken")
    assert user.session.scans.name == "synthetic_01"
    user.press("OK")
    assert not user.panel.message.visible
    user.press("Remove case")
    assert user.panel.cases.order() == [f"synthetic_0{number}" for number in (1, 2, 3, 4)]


def test_masks_are_added_and_moved_scans_relinked(user, cohort, tmp_path):
    user.press("Open folder…", cohort.images)
    user.panel.cases.options.unknown_value.setValue(2)
    user.press("Add masks…", cohort.labels)
    assert user.session.cases.with_annotation("partial") == ["synthetic_01", "synthetic_02"]
    shutil.move(cohort.images, tmp_path / "elsewhere")
    user.open_case("synthetic_04")
    assert "cannot be opened" in user.errors[0]
    user.press("Relink…", tmp_path / "elsewhere")
    user.open_case("synthetic_04")
    assert user.session.scans.name == "synthetic_04"


def test_sample_data_is_a_project_ready_to_train(user):
    user.press("Sample data")
    assert len(user.panel.cases.order()) == 16 and len(user.session.cases.with_annotation("complete")) == 3
    assert user.shown(user.node).any()
