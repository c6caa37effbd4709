import numpy as np
import pytest

from tests.engine.scenes import as_case, job_in, plan_for, scene


def drops_strays(folder, image, labels, *painted):
    partial = np.full_like(labels, -1)
    for where in painted:
        partial[where] = labels[where]
    return plan_for(job_in(folder, [as_case("a", image, partial)])).pseudo_labels.drop_strays


@pytest.mark.parametrize(
    ("painted", "expected"),
    [
        ([np.s_[:, :, 1::4]], True),
        ([np.s_[:, 2::4]], True),
        ([np.s_[:, 18]], False),
        ([np.s_[:, :, 12:20:2]], False),
        ([np.s_[:, :, 16], np.s_[:, 18], np.s_[15]], False),
    ],
)
def test_only_slices_through_most_of_a_scan_show_that_it_holds_one_piece(tmp_path, painted, expected):
    image, labels = scene(0, shape=(48, 40, 32))
    labels[labels == 2] = 0
    assert drops_strays(tmp_path, image, labels, *painted) is expected


@pytest.mark.parametrize("lesions", [1, 2])
def test_strokes_on_separate_lesions_keep_small_pieces_in_pseudo_labels(tmp_path, lesions):
    image, _ = scene(0, shape=(48, 40, 16))
    strokes = np.full(image.shape[1:], -1, np.int16)
    for z in range(3, 13):
        strokes[8:18, 17 + 3 * (z % 2), z] = 1
        strokes[32:38, 14 + 3 * (z % 2), z] = 1 if lesions == 2 else -1
    assert drops_strays(tmp_path, image, strokes, np.s_[:]) is (lesions == 1)


def test_partial_annotations_cannot_outvote_a_complete_one_with_two_pieces(tmp_path):
    image, labels = scene(0, shape=(48, 40, 32))
    slices = np.full_like(labels, -1)
    slices[:, :, 1::4] = (labels == 1)[:, :, 1::4]
    cases = [
        as_case("a", image, slices),
        as_case("b", image, slices),
        as_case("c", image, labels.clip(max=1)),
    ]
    assert plan_for(job_in(tmp_path, cases[:2])).pseudo_labels.drop_strays
    assert not plan_for(job_in(tmp_path, cases)).pseudo_labels.drop_strays
