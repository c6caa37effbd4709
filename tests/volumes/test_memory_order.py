from itertools import permutations

import numpy as np
import pytest
from evidential_seg.volumes.memory_order import in_c_order


@pytest.mark.parametrize("axes", list(permutations((1, 2, 3))))
def test_any_turned_view_keeps_its_values(axes):
    view = np.arange(120).reshape(2, 3, 4, 5).transpose(0, *axes)[:, ::-1]
    for array in (view, view[0], view[0, :, :, :1]):
        result = in_c_order(array)
        assert result.flags.c_contiguous and np.array_equal(result, array)
