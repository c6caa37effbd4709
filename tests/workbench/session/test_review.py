import numpy as np


def test_accepting_keeps_the_users_own_voxels(open_session, trained_copy, stored):
    session = open_session(trained_copy)
    predicted, canvas = session.prediction.volumes["mask"].array, session.editor.canvas
    inside, *_, last = map(tuple, np.argwhere(predicted))
    canvas.paint[inside], canvas.paint[0, 0, 0] = canvas.stroke, 2
    session.editor.finish_slice(0, last[0])
    session.review.accept()
    session.settle()
    expected = predicted.copy()
    expected[inside], expected[0, 0, 0], expected[last[0]] = 0, 2, 0
    assert np.array_equal(stored(trained_copy), expected)
    assert session.scans.name == "synthetic_04" and session.review.queue == ["synthetic_04"]


def test_a_complete_case_is_left_as_it_is(open_session, trained_copy, stored):
    session, before = open_session(trained_copy, "synthetic_01"), stored(trained_copy, "synthetic_01")
    assert not np.array_equal(session.prediction.volumes["mask"].array, before)
    for answer in (session.review.correct, session.review.accept):
        answer()
        session.settle()
        assert np.array_equal(stored(trained_copy, "synthetic_01", latest=True), before)


def test_an_unchecked_prediction_is_never_trained_on(open_session, trained_copy, stored):
    session = open_session(trained_copy)
    predicted = session.prediction.volumes["mask"].array
    erased = tuple(np.argwhere(predicted)[0])
    session.review.correct()
    session.settle()
    session.editor.canvas.paint[erased] = 0
    session.review.correct()
    session.settle()
    assert session.editor.canvas.paint[erased] == 0

    session.editor.finish_slice(2, 8)
    session.settle()
    known = stored(trained_copy) >= 0
    assert known[..., 8].all() and known.sum() == known[..., 8].size
    assert (stored(trained_copy, latest=True) > 0).sum() == (predicted > 0).sum() - 1


def test_the_queue_is_worst_first_and_skipping_goes_to_its_end(open_session, trained_copy):
    session = open_session(trained_copy, "synthetic_01")
    worst, best = sorted(["synthetic_03", "synthetic_04"], key=lambda n: session.cases.rows[n].estimated_dice)
    assert session.review.queue == [worst, best]
    session.review.open_next()
    session.settle()
    session.review.skip()
    session.settle()
    assert (session.scans.name, session.review.queue) == (best, [best, worst])
