import numpy as np
import slicer
from PySide6 import QtCore

from EvidentialSegLib.scene import views
from tests.leavings import predict_as, queue_a_run


def turn_to(user, title):
    pages = user.panel.quality.pages
    user.panel.show_step("quality")
    pages.setCurrentIndex([pages.tabText(number) for number in range(pages.count)].index(title))
    user.rest()
    return cells(user)


def cells(user):
    tree = user.panel.quality.view.widget.native
    rows = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return {row.text(0): [row.text(n) for n in range(1, tree.columnCount())] for row in rows}


def select(user, *firsts):
    tree = user.panel.quality.view.widget.native
    tree.clearSelection()
    for first in firsts:
        tree.findItems(first, QtCore.Qt.MatchExactly)[0].setSelected(True)


def test_suggestions_the_trend_and_regions(user, trained_copy):
    user.press("Open folder…", trained_copy.root)
    user.panel.show_step("review")
    user.panel.review.suggested.switch.click()
    user.rest()
    listed, second = user.panel.review.suggested.list.native, trained_copy.next().cases[1]
    assert listed.item(1).text() == f"{second.case}\n{second.reason}"
    user.click_row(listed, listed.item(1))
    case = user.stage.case
    assert case.scan.case.name == second.case
    assert views.slice_in("Red", case.lattice, case.reference) == (2, second.slices[0].index)
    user.press("Suggest a slice")
    assert views.slice_in("Red", case.lattice, case.reference) == (2, second.slices[1].index)

    user.press("Correct")
    user.paint("bean", np.s_[:, :, :2])
    user.press("Case is complete")
    turn_to(user, "Regions")
    user.panel.quality.name.setText("only bean")
    user.panel.quality.classes.item(0).setCheckState(QtCore.Qt.Checked)
    user.press("Define")
    trend, dice = turn_to(user, "Trend"), trained_copy.trend().rounds[0].classes["bean"].dice
    assert trend["bean"] == trend["only bean"] and trend["bean"][0].startswith(f"{dice:.2f} (n=1)")
    turn_to(user, "Regions")
    select(user, "only bean")
    user.press("Remove")
    assert not cells(user) and not user.errors


def test_patients_are_set_aside_and_the_unlabelled_scans_are_put_to_the_test(user, trained_copy):
    user.press("Open folder…", trained_copy.root)
    turn_to(user, "Compare")
    user.press("Start")
    assert "Set some patients aside" in user.errors[-1]
    turn_to(user, "Set aside")
    select(user, "synthetic_02", "synthetic_04")
    user.press("Same patient")
    select(user, "synthetic_02 +1")
    user.press("Set aside")
    assert trained_copy.validation.names() == {"synthetic_02", "synthetic_04"}
    assert user.session.review.queue == ["synthetic_03"]
    user.press("Put back")
    user.press("Different patients")
    user.press("One at random")
    assert [row[1] for row in cells(user).values()] == ["yes", "", "", ""]

    model = user.session.training.model
    turn_to(user, "Compare")
    user.panel.train.steps.setValue(2)
    user.press("Start")
    assert not user.session.training.can_train and "Comparison" in user.panel.quality.state.text
    user.wait(lambda: not user.session.training.is_live and len(cells(user)) == 2)
    comparison = trained_copy.comparison()
    assert list(cells(user)) == ["ETC-Net, labels only", "ETC-Net"]
    assert cells(user)["ETC-Net"] == [f"{comparison.rows[1].scores.overall.dice:.3f}"]
    assert comparison.verdicts[0] in user.panel.quality.below.text
    assert user.session.training.model == model and list(turn_to(user, "Runs")) == ["1 in use"]


def test_the_layers_follow_the_method(app, user, project):
    layers = predict_as(project, "synthetic_01", "dcl")
    predict_as(project, "synthetic_02", "mean-teacher")
    user.press("Open folder…", project.root)
    review = user.panel.review
    user.choose(review.outline, "Transformer")
    user.choose(review.overlay, "Both confident")
    overlay = app.views["Red"].GetForegroundLayer().GetVolumeNode()
    np.testing.assert_array_equal(255 * slicer.util.arrayFromVolume(overlay).T, layers["confident"])
    assert "region" in overlay.GetDisplayNode().GetColorNode().GetName()
    user.press("Branches side by side")
    assert [view.GetLayoutLabel() for view in app.layout.GetViewNodes()] == ["CNN", "Transformer"]
    user.press("Next")
    nodes = user.stage.case.results.nodes
    assert list(nodes) == ["mask", "uncertainty"] and nodes["mask"].GetDisplayNode().GetVisibility()
    assert app.views["Red"].GetForegroundLayer().GetVolumeNode() is nodes["uncertainty"]


def test_a_queued_run_shows_and_can_be_stopped(user, project):
    queue_a_run(project)
    user.press("Open folder…", project.root)
    assert user.panel.train.progress.text == "Run 1 · Queued: waiting for free nodes"
    user.press("Stop")
    user.wait(lambda: user.session.training.can_train)
