"""Files hold voxels with the first axis fastest, and NumPy, SciPy and torch work best with the last."""

import numpy as np


def in_c_order(array: np.ndarray) -> np.ndarray:
    """`np.ascontiguousarray` for (..., x, y, z). Planes fit the cache, so it is many times as fast."""
    if array.flags.c_contiguous:
        return array
    result = np.empty(array.shape, array.dtype)
    slower_axis = -2 if abs(array.strides[-2]) > abs(array.strides[-3]) else -3
    for target, plane in zip(*(np.moveaxis(each, slower_axis, 0) for each in (result, array)), strict=True):
        target[...] = plane.copy("K")
    return result
