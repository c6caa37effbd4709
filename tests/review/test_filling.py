import numpy as np
import pytest
from evidential_seg.review.filling import fill_between
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume

I, J, K = np.indices((40, 36, 9))  # noqa: E741
SHAPES = {
    "cone": np.hypot(I - 20, J - 18) < 5 + K,
    "leaning rod": np.hypot(I - 6 - 3 * K, J - 18) < 4.5,
    "ring": np.abs(np.hypot(I - 20, J - 18) - 9 - K / 4) < 3,
}


def filled(array, axis=2, finished=()):
    return fill_between(Volume(array, Grid.unplaced(array.shape)), axis, (1, 2), finished)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("axis", range(3))
def test_a_shape_is_found_from_its_two_ends(name, axis):
    ends = (SHAPES[name] & (K % 8 == 0)).astype(np.uint8)
    found = np.moveaxis(filled(np.moveaxis(ends, 2, axis), axis), axis, 2) == 1
    truth = SHAPES[name] & (K % 8 != 0)
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.93


def test_nothing_is_carried_across_a_finished_slice():
    ends = (SHAPES["cone"] & (K % 4 == 0)).astype(np.uint8)
    assert np.flatnonzero(filled(ends, finished=[2]).any(axis=(0, 1))).tolist() == [5, 6, 7]
