"""What to do next and how good the model is, through the widgets."""

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from tests.leavings import predict_as, queue_a_run


def turn_to(user, page):
    """The page's cells as they are drawn, by the first of each row."""
    user.click(user.panel.quality.pages[page], "quality")
    return cells(user)


def cells(user):
    view = user.panel.quality.view
    rows = [[view.item(r, c).text() for c in range(view.columnCount())] for r in range(view.rowCount())]
    assert user.panel.tabs.currentWidget().verticalScrollBar().maximum() == 0
    return {row[0]: row[1:] for row in rows}


def run_job(user, button):
    user.click(button)
    user.wait(lambda: not user.session.training.is_live)
    assert user.session.training.status.state == "finished", user.message


def test_a_suggested_case_opens_on_its_slice_while_the_first_run_is_queued(user, project):
    queue_a_run(project)
    user.drop(project.root)
    assert user.panel.train.state.text() == "Run 1 · Queued: waiting for free nodes"
    assert "queued" in user.panel.advice.text() and not user.panel.train.start.isEnabled()
    suggested = user.panel.cases.suggested
    user.click(user.panel.header.planes[2])
    user.click(suggested.switch[1])
    first, second = project.next().cases
    assert suggested.list.item(0).text() == f"{first.case}\n{first.reason}"
    assert not user.panel.cases.table.isVisible()
    user.click_row(suggested.list, 1)
    assert user.session.scans.name == second.case
    assert user.panel.stage.planes.file_slice == (second.slices[0].axis, second.slices[0].index)
    user.click(user.panel.annotate.complete, "annotate")
    user.wait(lambda: suggested.list.count() == 1)
    user.click(user.panel.train.stop, "train")
    user.wait(user.panel.train.start.isEnabled)


def test_corrections_make_the_trend_and_accepting_is_counted_apart(user, trained_copy):
    user.drop(trained_copy.root)
    panel, session = user.panel, user.session
    user.click(panel.review.suggested.switch[1], "review")
    user.click(panel.review.worst)
    first = trained_copy.next().cases[0]
    assert (session.scans.name, panel.stage.planes.file_slice) == (first.case, (2, first.slices[0].index))
    assert first.slices[0].reason in panel.review.reason.text()
    user.press(Qt.Key.Key_J)
    assert panel.stage.planes.file_slice == (2, first.slices[1].index)

    predicted = session.prediction.volumes["mask"].array == 1
    user.click(panel.review.correct)
    user.viewer.layers["Annotation"].data[:2] = 1
    user.click(panel.annotate.complete)
    true = user.saved()[1] == 1
    user.click(panel.review.worst, "review")
    user.click(panel.review.accept)
    trend = turn_to(user, "trend")
    dice, bias = (
        2 * (predicted & true).sum() / (predicted.sum() + true.sum()),
        predicted.sum() / true.sum() - 1,
    )
    assert trend["bean"] == [f"{dice:.2f} (n=1)\n{bias:+z.0%} vol."]
    assert (trend["Corrected"], trend["Accepted"]) == (["1"], ["1"])
    assert "biased" in panel.quality.below.text()

    turn_to(user, "regions")
    QTest.keyClicks(panel.quality.name, "<b>both")
    user.click(panel.quality.define)
    assert "choose its classes" in user.message
    for row in (0, 1):
        user.click_row(panel.quality.classes, row)
    user.click(panel.quality.define)
    ml = np.count_nonzero(session.prediction.volumes["mask"].array) * session.editor.canvas.grid.voxel_ml
    assert cells(user) == {"<b>both": ["bean + pearl", f"{ml:.2f} ml"]}
    assert "<b>both" in turn_to(user, "trend")
    turn_to(user, "regions")
    user.click_row(panel.quality.view, 0)
    user.click(panel.quality.remove)
    assert not trained_copy.regions.all()


def test_validating_another_method_and_going_back(user, trained_copy):
    user.drop(trained_copy.root)
    panel, session, quality = user.panel, user.session, user.panel.quality
    user.click_row(quality.view, list(turn_to(user, "patients")).index("synthetic_02"))
    user.click(quality.set_aside)
    assert next(iter(cells(user).items())) == ("synthetic_02", ["1 of 1", "yes"])
    assert "from scratch" in user.message and "set aside" in panel.header.title.text()

    panel.train.steps.setValue(2)
    panel.train.method.select("dcl")
    panel.show_step("train")
    run_job(user, panel.train.start)
    runs = turn_to(user, "runs")
    dice = trained_copy.history().runs[-1].scores.overall.dice
    assert runs == {"2 in use": ["Semi-DCL", f"{dice:.3f}", "1"], "1": ["ETC-Net", "", ""]}
    user.click_row(quality.view, 1)
    assert "saw 1 of the cases set aside" in quality.below.text()
    run_job(user, quality.use)
    first = trained_copy.runs.get(1).metadata()
    user.wait(lambda: "1 in use" in cells(user) and session.prediction.record.model_id == first.id)
    assert panel.train.method.value == "etc"


def test_the_layers_follow_the_method(user, project):
    layers = predict_as(project, "synthetic_01", "dcl")
    predict_as(project, "synthetic_02", "mean-teacher")
    user.drop(project.root)
    review, stage = user.panel.review, user.panel.stage
    user.press(Qt.Key.Key_T)
    for _ in range(3):
        user.press(Qt.Key.Key_U)
    assert np.array_equal(user.viewer.layers["CNN"].data, stage.planes.turn.show(layers["cnn"]))
    assert "region" in user.viewer.layers["Both confident"].colormap.name
    user.viewer.scene.camera.zoom *= 3
    zoom = user.viewer.scene.camera.zoom
    user.click(review.compare, "review")
    shown = np.asarray(user.viewer.layers["Transformer: doubt"].data)
    assert np.array_equal(255 * shown, stage.planes.turn.show(layers["transformer_uncertainty"]))
    user.click(review.compare)
    assert np.isclose(user.viewer.scene.camera.zoom, zoom, rtol=0.02)
    user.click(review.compare)

    user.click(user.panel.header.following)
    assert not review.compare.isEnabled() and not user.viewer.canvas.grid.enabled
    assert (review.outline.currentText(), review.overlay.currentText()) == ("Prediction", "Uncertainty")
    assert all(user.viewer.layers[name].visible for name in ("image", "Prediction", "Uncertainty"))
    assert np.asarray(user.viewer.layers["Prediction"].data).any()
