"""Where the voxels of a scan lie in the world.

NumPy is imported only where it is used: `evseg status` reads grids, and would take a third longer with it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Self

from evidential_seg.specs.base import Spec

if TYPE_CHECKING:
    import numpy as np

Row = tuple[float, float, float, float]

SWAP_LPS_RAS = ((-1, 0, 0, 0), (0, -1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))
"""Multiplied from the left, turns an affine in DICOM's and ITK's world into one in NIfTI's, and back."""

TOLERANCE = 0.05
"""Positions that differ by less than this part of a voxel differ by rounding."""


class Grid(Spec):
    shape: tuple[int, int, int]
    """(i, j, k) in the file's order. A 2-D image has k = 1."""
    affine: tuple[Row, Row, Row, Row]
    """Voxel index to RAS millimetres, as the file states it."""
    spacing: tuple[float, float, float]
    """True millimetres along each axis: NIfTI's pixdim where that disagrees with the affine."""
    has_geometry: bool = True
    """Whether the voxel size is known. If not, `spacing` is 1 and nothing may be given in mm or mL."""
    has_orientation: bool = True
    """Whether the patient's sides are known. If not, show no side markers."""
    scanned_slices: tuple[float, ...] = ()
    """Where an unevenly spaced series has its slices, along k. The grid's own slices are interpolated."""

    @classmethod
    def from_affine(
        cls, shape: Sequence[int], affine: np.ndarray, spacing: Sequence[float] | np.ndarray | None = None
    ) -> Self:
        """`spacing` is the length of the affine's columns unless given."""
        import numpy as np

        if spacing is None:
            spacing = np.linalg.norm(affine[:3, :3], axis=0)
        return cls.model_validate({"shape": shape, "affine": affine.tolist(), "spacing": list(spacing)})

    @classmethod
    def unplaced(cls, shape: Sequence[int], spacing: Sequence[float] | np.ndarray | None = None) -> Self:
        """For a file that states no position. Its axes point as ITK and Slicer assume: to L, P and S."""
        import numpy as np

        sizes = (1.0, 1.0, 1.0) if spacing is None else spacing
        grid = cls.from_affine(shape, SWAP_LPS_RAS @ np.diag([*sizes, 1.0]))
        return grid.model_copy(update={"has_geometry": spacing is not None, "has_orientation": False})

    @property
    def matrix(self) -> np.ndarray:
        """`affine` as a (4, 4) array."""
        import numpy as np

        return np.array(self.affine)

    @property
    def true_matrix(self) -> np.ndarray:
        """`affine` with columns as long as `spacing`, which is where ITK and Slicer put the scan."""
        import numpy as np

        matrix = self.matrix
        matrix[:3, :3] *= np.array(self.spacing) / np.linalg.norm(matrix[:3, :3], axis=0)
        return matrix

    @property
    def voxel_ml(self) -> float | None:
        import numpy as np

        # Under a gantry tilt a voxel holds less than the product of its edges.
        return abs(float(np.linalg.det(self.true_matrix))) / 1000 if self.has_geometry else None

    def matches(self, other: Grid) -> bool:
        """Whether each index means the same voxel in both, but for rounding."""
        if self.shape != other.shape:
            return False
        if self.affine == other.affine:
            return True
        import numpy as np

        corners = np.array([[*corner, 1] for corner in product(*((0, size - 1) for size in self.shape))]).T
        return any(
            np.abs(np.linalg.solve(ours, theirs @ corners) - corners).max() < TOLERANCE
            for ours, theirs in ((self.matrix, other.matrix), (self.true_matrix, other.true_matrix))
        )
