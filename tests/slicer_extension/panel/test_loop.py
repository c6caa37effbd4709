import numpy as np
import slicer
from evidential_seg.volumes.placement import resample
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.workbench.exporting import FORMATS

from EvidentialSegLib.scene import views
from EvidentialSegLib.scene.geometry import volume_of


def read(path):
    return read_volume(Source(path=path))


def train(user, steps, button="Train"):
    user.panel.train.steps.setValue(steps)
    user.press(button)
    assert user.session.training.is_live, user.errors


def wait_for_the_job(user):
    user.wait(lambda: not user.session.training.is_live)
    user.session.prediction.refresh()
    user.rest()


def test_twice_round_the_loop(app, user, cohort, tmp_path):
    bare, truth = app.node_ids(), read(cohort.labels / "synthetic_01.nii.gz").array
    user.press("Open folder…", cohort.images)
    for value, name in enumerate(["bean", "pearl"], 1):
        user.add_class(name)
        user.paint(name, truth == value)
    user.press("Case is complete")
    user.press("Go there")
    train(user, 150)
    wait_for_the_job(user)
    project, first = user.session.project, user.session.training.model
    assert user.panel.review.widget.visible and user.panel.train.progress.value == 100
    assert not user.panel.train.curves.widget.pixmap.isNull()

    worst = min(user.session.review.queue, key=lambda name: user.session.cases.rows[name].estimated_dice)
    user.press("Open next")
    assert user.session.scans.name == worst
    case, nodes = project.cases.get(worst), user.stage.case.results.nodes
    for layer in ("mask", "conservative", "progressive", "fusion"):
        np.testing.assert_array_equal(user.shown(nodes[layer]), project.predictions.load(case, layer).array)
    predicted = project.predictions.load(case).array.copy()
    assert predicted.any()
    user.press("Correct")
    assert user.panel.annotate.editor.widget.has_shortcuts
    user.paint("pearl", np.s_[2:4, 2:4, 2])
    user.key("Shift+D")
    predicted[2:4, 2:4, 2] = 2
    np.testing.assert_array_equal(user.saved(), predicted)
    user.press("Open next")
    skipped = user.session.scans.name
    user.press("Skip")
    accepted = project.cases.get(user.session.scans.name)
    user.press("Accept")
    assert user.session.scans.name == skipped
    np.testing.assert_array_equal(user.saved(accepted.name), project.predictions.load(accepted).array)

    train(user, 10)
    wait_for_the_job(user)
    assert user.session.prediction.record.model_id == user.session.training.model.id != first.id
    assert project.live_job() is None and len(project.annotations.history(case)) > 1
    user.press("Export…", tmp_path / "out")
    np.testing.assert_array_equal(read(tmp_path / "out" / f"{worst}.nii.gz").array, predicted)
    assert not user.errors
    user.module.cleanup()
    assert app.node_ids() == bare


def test_training_outlives_slicer_and_is_previewed_stopped_and_resumed(start_module, project):
    user = start_module()
    user.press("Open folder…", project.root)
    train(user, 100_000)
    user.module.cleanup()
    user = start_module()
    user.press("Open folder…", project.root)
    assert user.session.training.is_training
    user.wait(lambda: "uncertainty" in user.stage.case.results.nodes)
    assert user.session.prediction.record.preview
    user.press("Stop")
    user.wait(lambda: not user.session.training.is_live and len(user.session.review.queue) == 2)
    assert user.session.training.run_status.state == "stopped"
    user.press("Predict cases")
    user.press("Stop")
    user.press("Stop now")
    user.wait(lambda: not user.session.training.is_live)
    user.press("Resume")
    assert user.session.training.is_training and user.session.training.run == 1


def test_overlays_spots_and_branches(app, user, trained_copy):
    app.start_drawing()
    user.press("Open folder…", trained_copy.root)
    user.panel.show_step("review")
    user.click_row(user.panel.review.queue.native, user.panel.review.queue.native.item(1))
    assert user.session.scans.name == user.session.review.queue[1]
    review, case = user.panel.review, user.stage.case
    app.transform(case.reference, shift=(30, -8, 12))
    user.key("N")
    spot = user.session.prediction.spots[0].index
    assert {views.slice_in(name, case.lattice, case.reference) for name in app.views} == set(enumerate(spot))

    user.choose(review.outline, "None")
    with_overlay = app.render("Red").astype(int)
    user.key("U")
    plain = app.render("Red").astype(int)
    assert np.ptp(plain, axis=2).max() == 0, "only the grey scan is left"
    assert np.ptp(with_overlay[210, 210]) > 20, "the spot is coloured"
    assert (np.ptp(with_overlay[:, -60:], axis=2) > 240).any(), "only a legend has such pure colours"
    assert (with_overlay == plain).all(axis=2).mean() > 0.6, "the rest shows through"

    user.choose(review.overlay, "Conflict")
    overlay = app.views["Green"].GetForegroundLayer().GetVolumeNode()
    stored = trained_copy.predictions.load(case.scan.case, "conflict").array
    np.testing.assert_allclose(slicer.util.arrayFromVolume(overlay).T, stored, atol=1e-6)
    assert "Conflict" in slicer.modules.colors.logic().GetColorLegendDisplayNode(overlay).GetTitleText()

    user.choose(review.outline, "Progressive")
    user.press("3-D surface")
    assert (
        case.results.nodes["progressive"]
        .GetClosedSurfaceInternalRepresentation("class_1")
        .GetNumberOfPoints()
    )
    layout = app.layout.GetLayoutNode().GetViewArrangement()
    user.press("Branches side by side")
    for view in app.layout.GetViewNodes():
        masks = [name for name, node in case.results.nodes.items() if node.IsA("vtkMRMLSegmentationNode")]
        shown = [
            name for name in masks if case.results.nodes[name].GetDisplayNode().GetVisibility(view.GetID())
        ]
        assert shown == [view.GetLayoutLabel().lower()]
        overlay = app.views[view.GetLayoutName()].GetForegroundLayer().GetVolumeNode()
        assert overlay is case.results.nodes[f"{shown[0]}_uncertainty"]
        assert views.slice_in(view.GetLayoutName(), case.lattice, case.reference) == (2, spot[2])
    assert app.layout.GetViewNodes().GetNumberOfItems() == 3
    user.press("Branches side by side")
    assert app.layout.GetLayoutNode().GetViewArrangement() == layout

    tree = app.scene.GetSubjectHierarchyNode()
    folders = {tree.GetItemParent(tree.GetItemByDataNode(node)) for node in case.results.nodes.values()}
    assert [tree.GetItemName(folder) for folder in folders] == [case.scan.case.name]


def test_a_large_prediction_is_drawn_a_layer_at_a_time(user, trained_copy, monkeypatch):
    monkeypatch.setattr("EvidentialSegLib.scene.stage._VOXELS_AT_ONCE", 1)
    user.session.open(trained_copy.root)
    user.session.settle()
    nodes = user.stage.case.results.nodes
    assert list(nodes) == ["mask", "uncertainty"]
    user.wait(lambda: len(nodes) == 5)
    stored = trained_copy.predictions.load(user.stage.case.scan.case, "fusion").array
    np.testing.assert_array_equal(user.shown(nodes["fusion"]), stored)


def test_an_exported_model_is_applied_without_a_project(app, start_module, trained_copy, tmp_path):
    user, case = start_module(), trained_copy.cases.get("synthetic_01")
    user.press("Open folder…", trained_copy.root)
    user.choose(user.panel.export.format, FORMATS["model"])
    user.press("Export…", tmp_path / "out")
    user.press("Model file…", model := next((tmp_path / "out").glob("*.safetensors")))
    user.press("Project's model")
    user.module.cleanup()
    user = start_module()
    user.press("Model file…", model)
    user.panel.export.pickers.selectors[0].setCurrentNode(scan := app.load(case.reference.path))
    user.press("Apply")
    user.press("Cancel")
    user.press("Apply")
    user.wait(lambda: not user.session.applier.is_live)
    node = app.scene.GetFirstNodeByName("synthetic_01 predicted ensemble")
    bean = slicer.util.arrayFromSegmentBinaryLabelmap(node, "class_1", scan).T > 0
    assert bean.any() and node.GetSaveWithScene()
    np.testing.assert_array_equal(
        bean, resample(trained_copy.predictions.load(case), volume_of(scan).grid, labels=True) == 1
    )


def test_the_self_test_passes(user, monkeypatch, capsys):
    import EvidentialSeg

    monkeypatch.setattr(slicer.util, "selectModule", lambda name: user.module.enter())
    monkeypatch.setattr(slicer.util, "getModuleWidget", lambda name: user.module)
    EvidentialSeg.EvidentialSegTest().test_the_loop()
    assert "Test passed" in capsys.readouterr().out
