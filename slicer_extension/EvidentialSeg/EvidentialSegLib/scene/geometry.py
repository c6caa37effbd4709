"""Volumes to nodes and back. A node's array is (k, j, i), and may run the other way along k."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume

Node = Any
"""An MRML node. Slicer's classes have no type stubs."""


class Lattice:
    """A grid as Slicer wants it. Like Slicer's own reader, it reverses k to make it right-handed."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._reversed = bool(np.linalg.det(grid.true_matrix) < 0)
        self._flip = np.eye(4)
        if self._reversed:
            self._flip[2, 2:] = -1, grid.shape[2] - 1
        self.ijk_to_ras = grid.true_matrix @ self._flip

    def to_slicer(self, array: np.ndarray) -> np.ndarray:
        """A (k, j, i) view of an array in the file's order. Writing to it writes to `array`."""
        return array.T[::-1] if self._reversed else array.T

    def fill(self, node: Node, array: np.ndarray) -> None:
        """Gives a volume node a copy of `array`, which is in the file's order."""
        if array.dtype == bool or array.dtype.name in ("int64", "uint64", "float16"):  # VTK's filters fail.
            array = array.astype(np.float32)
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(self.ijk_to_ras))
        slicer.util.updateVolumeFromArray(node, self.to_slicer(array))

    def blank_image(self) -> Any:
        """A vtkOrientedImageData with this geometry and no voxels."""
        image = slicer.vtkOrientedImageData()
        image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(self.ijk_to_ras))
        image.SetDimensions(self.grid.shape)
        return image

    def holds(self, node: Node) -> bool:
        """Whether a volume node still lies on this lattice, whatever transform it is under."""
        if node.GetImageData() is None or node.GetImageData().GetDimensions() != self.grid.shape:
            return False
        return np.allclose(_ijk_to_ras(node), self.ijk_to_ras, atol=1e-6)

    def world(self, index: Sequence[float], node: Node) -> np.ndarray:
        """Where a voxel of the file shows, in RAS millimetres, given the transforms above `node`."""
        local = self.grid.true_matrix @ (*index, 1)
        return np.array(transform_between(node, None).TransformPoint(local[:3]))

    def index(self, world: Sequence[float] | np.ndarray, node: Node) -> np.ndarray:
        """The inverse of `world`, not rounded."""
        local = transform_between(None, node).TransformPoint(tuple(world))
        return np.linalg.solve(self.grid.true_matrix, (*local, 1))[:3]


def transform_between(start: Node | None, end: Node | None) -> Any:
    """From the coordinates of one node to those of another. None stands for the world."""
    parents = [node and node.GetParentTransformNode() for node in (start, end)]
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(*parents, transform)
    return transform


def volume_of(node: Node) -> Volume:
    """A copy of a volume node as it shows. A linear transform moves its grid; any other resamples it."""
    if node.GetImageData() is None or node.GetImageData().GetNumberOfScalarComponents() != 1:
        raise UserError(
            f"{node.GetName()} is empty, or has several values in each voxel.",
            "Choose a scalar volume. The Vector to Scalar Volume module makes one.",
        )
    placed = slicer.vtkMRMLScalarVolumeNode()
    placed.CopyContent(node)
    if node.GetParentTransformNode():
        to_world, linear = transform_between(node, None), vtk.vtkTransform()
        if slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(to_world, linear):
            placed.ApplyTransformMatrix(linear.GetMatrix())
        else:
            placed.ApplyTransform(to_world)
    array = slicer.util.arrayFromVolume(placed).copy().T
    return Volume(array, Grid.from_affine(array.shape, _ijk_to_ras(placed)))


def source_of(node: Node) -> Volume | Source:
    """The node's file if it still shows just that, so that masks get the file's own grid. Else a copy."""
    volume, storage = volume_of(node), node.GetStorageNode()
    if storage and storage.GetFileName() and not node.GetParentTransformNode():
        source = Source(path=Path(storage.GetFileName()))
        with suppress(UserError):
            if format_of(source.path) in ("nifti", "itk"):
                stored = read_volume(source)
                if _is_same(stored, volume):
                    return source
    return volume


def _is_same(stored: Volume, shown: Volume) -> bool:
    lattice = Lattice(stored.grid)
    is_in_place = shown.grid.matches(Grid.from_affine(stored.grid.shape, lattice.ijk_to_ras))
    return is_in_place and np.allclose(lattice.to_slicer(stored.array), shown.array.T)


def _ijk_to_ras(node: Node) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)
