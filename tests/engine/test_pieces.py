import numpy as np
from evidential_seg.engine.pieces import drop_strays


def test_a_piece_stays_if_it_holds_much_of_any_class():
    mask = np.array([[[1, 1, 1, 1, 2, 0, 1, 0, 1, 1, 0, 3]]], np.int16)
    drop_strays(mask)
    assert mask.ravel().tolist() == [1, 1, 1, 1, 2, 0, 0, 0, 1, 1, 0, 3]
