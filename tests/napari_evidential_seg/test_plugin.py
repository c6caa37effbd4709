"""The ways in and out of the panel, other than painting."""

import gc
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import psutil
import pytest
from evidential_seg import UserError
from evidential_seg.project.predictions import MASK, Findings
from evidential_seg.specs.methods import method_spec
from napari.layers import Labels
from napari.layers._source import layer_source
from napari.utils import progress
from npe2 import PluginManifest
from qtpy.QtCore import QStandardPaths, Qt
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QScrollArea

from napari_evidential_seg.foreign import mask_on
from napari_evidential_seg.opening import PLUGIN
from napari_evidential_seg.panel.forms import FolderForm, LayerForm
from napari_evidential_seg.reader import get_reader


def test_the_manifest_is_valid():
    PluginManifest.from_distribution(PLUGIN).validate_imports()


def test_evseg_view_opens_the_project_without_torch(project, wait_until):
    assert project.focus is None
    with subprocess.Popen([sys.executable, "-m", "evidential_seg", "view", str(project.root)]) as command:
        try:
            wait_until(lambda: project.focus or command.poll() is not None)
            if sys.platform == "linux":
                (viewer,) = psutil.Process(command.pid).children()
                assert not any("libtorch" in each.path for each in viewer.memory_maps())
        finally:
            for child in psutil.Process(command.pid).children(recursive=True):
                child.kill()
    assert project.focus == "synthetic_01"


def test_readers_open_a_project_and_lay_a_segmentation_on_its_case(user, project, tmp_path):
    project.export("seg-nrrd", tmp_path / "out")
    user.viewer.open(project.root, plugin=PLUGIN)
    user.wait()
    (layer,) = user.viewer.open(tmp_path / "out/synthetic_01.seg.nrrd", plugin=PLUGIN)
    assert layer.data.any() and np.array_equal(layer.data, user.viewer.layers["Annotation"].data)
    assert list(layer.features["name"]) == ["bean", "pearl"]


def test_the_report_opens_in_the_browser(user, project, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    user.drop(project.root)
    user.click(user.panel.export.report, "export")
    user.wait(lambda: opened)
    assert "synthetic_04" in Path(opened[0].toLocalFile()).read_text(encoding="utf-8")


def test_a_folder_of_scans_dropped_on_the_canvas_goes_to_an_open_panel(user, cohort):
    user.viewer.open(cohort.images, plugin=PLUGIN)
    user.wait()
    assert len(user.panel.cases.table.order()) == 4
    user.viewer.window.remove_dock_widget(user.panel)
    assert get_reader(str(cohort.images)) is None


def test_sample_data_is_a_project_ready_to_train(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda kind: str(tmp_path))
    user.viewer.open_sample(PLUGIN, "cohort")
    user.wait()
    assert len(user.panel.cases.table.order()) == 16
    assert "Train a model" in user.panel.advice.text()


def test_real_sample_data_is_credited_and_a_failure_is_told(user, sample_server, tmp_path, monkeypatch):
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda kind: str(tmp_path))
    sample_server.fault = "missing"
    with pytest.raises(UserError, match="404"):  # napari shows it as a notification.
        user.viewer.open_sample(PLUGIN, "hippocampus")
    assert user.session.project is None
    sample_server.fault = None
    user.viewer.open_sample(PLUGIN, "hippocampus")
    user.wait()
    assert not progress._all_instances
    assert "CC BY-SA 4.0" in user.message and user.viewer.layers["Annotation"].data.any()
    assert len(user.panel.cases.table.order()) == 3


def test_every_step_fits_a_small_screen_and_the_table_sorts(user, trained_copy):
    room = user.panel.screen().availableSize()
    if room.width() < 1366 or room.height() < 768:
        pytest.skip("this screen is smaller than the one that the panel is laid out for")
    user.drop(trained_copy.root)
    for step in ("annotate", "train", "review", "quality", "export", "cases"):
        user.panel.show_step(step)
        user.wait()
        area: QScrollArea = user.panel.tabs.currentWidget()
        assert area.widget().width() <= area.viewport().width(), step
        assert area.verticalScrollBar().maximum() == 0, step
    assert user.panel.window().size().toTuple() == (1366, 728)
    table = user.panel.cases.table
    table.sortByColumn(2, Qt.SortOrder.DescendingOrder)
    dice = [user.session.cases.rows[name].estimated_dice for name in table.order()]
    assert dice == sorted(dice, reverse=True)
    user.open_case(table.order()[1])
    user.click(user.panel.header.following)
    assert user.session.scans.name == table.order()[2]
    user.click(user.panel.header.planes[3])
    assert user.viewer.dims.ndisplay == 3


def test_errors_appear_in_the_panel_with_their_remedy(user, cohort, tmp_path):
    (cohort.images / "synthetic_04.nii.gz").write_bytes(b"not a scan")
    user.click(user.panel.cases.new)
    form = user.panel.findChild(FolderForm)
    form.images.line.setText(str(cohort.images))
    form.answers["voxel_size"].setText("big")
    form.accept()
    assert "X,Y,Z" in form.complaint.text()
    form.answers["voxel_size"].clear()
    form.accept()
    user.wait()
    assert "synthetic_04" in user.message
    user.click_row(user.panel.cases.table, 3)
    assert "again" in user.panel.cases.problems.text()
    user.click(user.panel.cases.remove)
    assert len(user.panel.cases.table.order()) == 3
    user.click(user.panel.train.start, "train")
    assert "No case has a structure annotated" in user.message and user.panel.train.start.isEnabled()


def test_a_ct_from_the_viewer_becomes_a_case_and_takes_another_plugins_mask(user, tmp_path):
    ct = np.random.default_rng(0).integers(-1000, 400, (6, 20, 24)).astype(np.int16)
    user.viewer.add_image(ct, name="chest", scale=(3, 0.8, 0.7))
    user.panel.cases.add_layer.trigger()
    form = user.panel.findChild(LayerForm)
    form.project.line.setText(str(tmp_path / "project"))
    form.accept()
    user.wait()
    case, image = user.session.scans.current.case, user.viewer.layers["image"]
    assert case.name == "chest" and np.allclose(case.grid.spacing, (0.7, 0.8, 3))
    assert np.array_equal(image.data, ct) and image.contrast_limits == [-160, 240]
    user.panel.header.windows.advance()
    assert image.contrast_limits == [-20, 160]

    user.session.classes.add("lung")
    user.viewer.add_labels((ct < -900) * 7, name="threshold")
    user.click(user.panel.annotate.more.toggleButton(), "annotate")
    user.wait(lambda: user.panel.annotate.take.visibleRegion().boundingRect().height() > 15)
    user.click(user.panel.annotate.take)
    assert "No class has the value 7" in user.message
    user.panel.annotate.target.advance()
    user.click(user.panel.annotate.take)
    user.click(user.panel.annotate.complete)
    assert np.array_equal(user.saved()[1].T, ct < -900)


def test_mask_files_open_as_labels_and_the_newest_is_taken_with_its_own_values(user, cohort, tmp_path):
    annotate = user.panel.annotate
    user.drop(cohort.images)
    user.click(annotate.more.toggleButton(), "annotate")
    for name in ("synthetic_01", "synthetic_02"):
        source = nib.load(cohort.labels / f"{name}.nii.gz")
        truth = np.asarray(source.dataobj) ** 2
        nib.save(nib.Nifti1Image(truth, source.affine), tmp_path / f"{name}.nii.gz")
        user.open_case(name)
        user.viewer.open(tmp_path / f"{name}.nii.gz", plugin=PLUGIN)
        user.click(annotate.take, "annotate")
        user.click(annotate.complete)
        assert np.array_equal(user.saved()[1], truth)
    assert user.session.project.classes.values() == (1, 4)
    assert user.panel.stage.brush.value == 1

    centre = user.viewer.scene.camera.center
    user.viewer.add_labels(np.zeros((9, 300, 300), np.uint8))
    user.open_case("synthetic_01")
    assert np.allclose(user.viewer.scene.camera.center[-2:], centre[-2:])


def test_side_by_side_shows_the_chosen_channel_with_its_contrast(user, cohort, tmp_path):
    (tmp_path / "two").mkdir()
    for number, channel in enumerate(("t1", "t2"), 1):
        shutil.copy(cohort.images / f"synthetic_0{number}.nii.gz", tmp_path / f"two/head_{channel}.nii.gz")
    user.drop(tmp_path / "two")
    project, layers, spec = user.session.project, user.viewer.layers, method_spec("etc")
    case, classes = project.cases.get("head"), (project.classes.add(),)
    blank = np.zeros(case.grid.shape, np.uint8)
    project.predictions.save(
        case,
        Findings(model_id="none", method="etc", classes=classes, estimated_dice=0, voxels={}),
        dict.fromkeys([MASK, *(each.name for each in spec.branches)], blank),
        {each.name: blank for each in spec.maps},
    )
    user.wait(lambda: user.session.prediction.record)
    user.press(Qt.Key.Key_C)
    assert (layers["t1"].visible, layers["t2"].visible) == (False, True)
    layers["t2"].contrast_limits = (3, 40)
    user.press(Qt.Key.Key_S)
    assert np.array_equal(layers["Fusion: image"].data, layers["t2"].data)
    assert layers["Fusion: image"].contrast_limits == [3, 40]
    user.press(Qt.Key.Key_C)
    assert np.array_equal(layers["Fusion: image"].data, layers["t1"].data)
    user.press(Qt.Key.Key_S)
    layers["t2"].visible = True
    user.wait()
    assert user.panel.header.channels.value == "t2"


def test_a_model_file_applies_to_an_open_image_without_a_project(user, trained, shared_cohort):
    case = trained.cases.get("synthetic_03")
    (image,) = user.viewer.open(shared_cohort.images / "synthetic_03.nii.gz", plugin=PLUGIN)
    user.panel.export.model.line.setText(str(trained.runs.current_model_path()))
    user.click(user.panel.export.apply, "export")
    user.wait(lambda: not user.session.applier.is_live)
    as_shown = np.s_[::-1, ::-1, ::-1]  # The file's axes point right, forwards and up.
    assert np.array_equal(image.data[as_shown].T, nib.load(case.reference.path).dataobj)
    mask = user.viewer.layers[f"{image.name}: Ensemble"].data
    assert mask.any() and np.array_equal(mask[as_shown].T, trained.predictions.load(case).array)
    assert len(user.viewer.layers) == 11 and user.session.project is None


def test_a_mask_from_a_reader_that_drops_geometry_is_placed_by_its_file(project, cohort):
    path = cohort.labels / "synthetic_02.nii.gz"
    truth = np.asarray(nib.load(path).dataobj)
    with layer_source(path=str(path)):
        layer = Labels(truth.T.copy())
    grid = project.cases.get("synthetic_03").grid
    assert np.array_equal(mask_on(layer, grid).array, truth)
    layer.data[0, 0, 0] = 1
    with pytest.raises(UserError, match="how its axes lie"):
        mask_on(layer, grid)


def test_the_garbage_collector_rests_only_during_a_job(user, project):
    user.drop(project.root)
    user.click(user.panel.train.start, "train")
    user.wait(lambda: gc.get_freeze_count() > 10_000, seconds=20)
    user.viewer.window.remove_dock_widget(user.panel)
    assert gc.get_freeze_count() < 10_000
    project.stop(force=True)
