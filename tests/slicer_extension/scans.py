"""Geometries in which a misplaced voxel shows."""

import numpy as np
from evidential_seg.volumes.grid import Grid
from scipy.spatial.transform import Rotation

SHAPE = (14, 11, 8)
STROKE = 65535


def _grid(axes):
    affine = np.eye(4)
    affine[:3] = np.column_stack([np.array(axes) * (1.0, 1.5, 3.0), (-20, 7, 31)])
    return Grid.from_affine(SHAPE, affine)


_TURN = Rotation.from_euler("xyz", (15, -25, 40), degrees=True).as_matrix()
GRIDS = {
    "plain": _grid(np.eye(3)),
    "left-handed": _grid(np.diag([-1, 1, 1])),
    "oblique": _grid(_TURN),
    "oblique, left-handed and permuted": _grid(_TURN[:, [2, 1, 0]]),
    "sheared": _grid([[1, 0, 0], [0, 1, 0.3], [0, 0, 1]]),
}


def lopsided():
    """Values 3 and 300, and a background stroke."""
    labels = np.zeros(SHAPE, np.uint16)
    labels[1:5, 2:4, 0:2] = 3
    labels[8:13, 6:10, 4:7] = 300
    labels[6, :, 7] = STROKE
    return labels
