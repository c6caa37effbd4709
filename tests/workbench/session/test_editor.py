import numpy as np
from evidential_seg.project.annotations import Origin
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.canvas import Canvas
from evidential_seg.workbench.session.guide import milestones
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(np.int16, (3, 2, 4), elements=st.sampled_from([-1, 0, 1, 255])))
def test_any_saved_mask_comes_back_from_its_canvas(array):
    canvas = Canvas.of(Volume(array, Grid.unplaced(array.shape)), (1, 255), Origin(), (1, 255))
    assert np.array_equal(canvas.mask().array, array)


def test_only_paint_strokes_and_finished_slices_are_known(open_session, project, stored):
    session = open_session(project)
    canvas = session.editor.canvas
    canvas.paint[1, 2, 3], canvas.paint[4, 5, 6] = 2, canvas.stroke
    session.until(lambda: session.editor.status == "draft")
    assert project.annotations.for_training(project.cases.get("synthetic_03")) is None

    session.editor.finish_slice(1, 9)
    session.settle()
    expected = np.full(canvas.grid.shape, -1)
    expected[:, 9], expected[1, 2, 3], expected[4, 5, 6] = 0, 2, 0
    assert np.array_equal(stored(project), expected)
    assert session.cases.rows["synthetic_03"].annotation == "partial"
    assert open_session(project).editor.canvas.same_as(canvas)


def test_edits_survive_leaving_the_case_while_it_cannot_be_saved(open_session, project, stored):
    session = open_session(project)
    blocker = project.root / "annotations" / "synthetic_03"
    blocker.touch()
    session.editor.canvas.paint[1, 2, 3] = 1
    session.scans.open("synthetic_04")
    session.settle()
    assert "synthetic_03 is not saved yet" in session.told[-1].text
    assert not session.close() and session.project

    blocker.unlink()
    assert session.close()
    assert stored(project, latest=True)[1, 2, 3] == 1


def test_two_viewers_lose_neither_version_and_an_idle_one_follows(open_session, project, stored):
    first, second = open_session(project), open_session(project)
    first.editor.canvas.paint[1, 1, 1] = 1
    second.editor.canvas.paint[2, 2, 2] = 2
    first.save()
    second.save()
    assert "saved from somewhere else" in second.told[-1].text
    first.until(lambda: first.editor.canvas.paint[2, 2, 2] == 2)

    assert [number for number, _ in milestones(first.editor.history)] == [2, 1]
    first.editor.restore(1)
    first.settle()
    assert np.argwhere(first.editor.canvas.paint).tolist() == [[1, 1, 1]]
    assert np.argwhere(stored(project, latest=True) > 0).tolist() == [[1, 1, 1]]


def test_a_class_added_later_is_not_ruled_out_until_the_user_has_checked(open_session, project):
    session = open_session(project, "synthetic_01")
    added = session.classes.add("speck")
    session.editor.canvas.paint[0, 0, 0] = 1
    session.save()
    assert session.editor.uncovered == (added,) and session.editor.history[-1].covers == (1, 2)
    session.editor.complete()
    session.settle()
    assert session.editor.history[-1].covers == (1, 2, 3)
    assert session.editor.history[-1].origin.kind == "painted"


def test_filling_spares_strokes_and_can_be_taken_back(open_session, project):
    session = open_session(project)
    canvas = session.editor.canvas
    canvas.paint[4:9, 4:9, (2, 6)], canvas.paint[6, 6, 4] = 1, canvas.stroke
    before = canvas.paint.copy()
    session.editor.fill_between(2)
    session.settle()
    assert (canvas.paint == 1).sum() == 5 * 25 - 1 and canvas.paint[6, 6, 4] == canvas.stroke
    session.editor.undo_bulk()
    assert np.array_equal(canvas.paint, before)


def test_a_mask_adds_only_a_few_classes_and_none_is_taken_for_a_stroke(open_session, project, stored):
    session = open_session(project)
    editor, grid = session.editor, session.editor.canvas.grid
    objects = np.zeros(grid.shape, np.uint8)
    objects[:28, :, 0] = np.arange(1, 29)[:, None]
    editor.take_mask(Volume(objects, grid), add_classes=True)
    session.settle()
    assert "26 classes" in session.told[-1].text and project.classes.values() == (1, 2)

    white = Volume((objects > 0) * np.uint8(255), grid)
    editor.take_mask(white, add_classes=True)
    session.until(lambda: editor.canvas.stroke > 255)
    assert not editor.canvas.paint.any()
    editor.take_mask(white)
    session.settle()
    editor.complete()
    session.settle()
    assert np.array_equal(stored(project), white.array)
