"""Putting a mask or a channel on the grid of its scan."""

from itertools import product
from typing import Literal

import numpy as np

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.grid import TOLERANCE, Grid
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume

Role = Literal["mask", "channel"]


def place(volume: Volume, onto: Grid, source: Source, role: Role) -> tuple[np.ndarray, tuple[str, ...]]:
    """The voxels of `volume` as an (i, j, k) array on `onto`, and notices of what that took."""
    resampled, notices = placement(volume.grid, onto, source, role)
    if not resampled:
        return volume.array, notices
    if role == "mask" and _labels_outside(volume, onto):
        notices += (outside_notice(source),)
    return resample(volume, onto, labels=role == "mask"), notices


def placement(grid: Grid, onto: Grid, source: Source, role: Role) -> tuple[bool, tuple[str, ...]]:
    """From headers alone: whether it must be resampled, and notices. Refuses or asks as `place` would."""
    if grid.matches(onto):
        return False, ()
    if _goes_by_index(grid, onto, source, role):
        told = f"{source.path.name} was laid on its scan voxel by voxel, whatever its header says."
        return False, (told,) if onto.has_orientation else ()
    if not _overlaps(grid, onto):
        raise no_overlap(source, role)
    return True, (f"{source.path.name} lies on another grid than its scan and was resampled in world space.",)


def no_overlap(source: Source, role: Role) -> UserError:
    return UserError(
        f"The {role} {source} does not overlap its scan.",
        "Check that it belongs to this case, and export it again with the scan as its reference.",
    )


def outside_notice(source: Source) -> str:
    return f"Part of what {source.path.name} marks lies outside its scan and was left out."


def resample(volume: Volume, onto: Grid, *, labels: bool) -> np.ndarray:
    """In world space. Labels take the nearest voxel. Outside `volume` they are 0, and greys the darkest."""
    mapping = _index_mapping(onto, volume.grid)
    if (turned := _turned(volume.array, mapping, onto)) is not None:
        return turned
    import SimpleITK as sitk

    from evidential_seg.volumes.formats.itk import array_of

    transform = sitk.AffineTransform(mapping[:3, :3].ravel().tolist(), mapping[:3, 3].tolist())
    resampled = sitk.Resample(
        sitk.GetImageFromArray(volume.array.T),
        size=onto.shape,  # type: ignore[arg-type]
        transform=transform,
        interpolator=sitk.sitkNearestNeighbor if labels else sitk.sitkLinear,
        defaultPixelValue=0.0 if labels else float(volume.array.min()),
        outputPixelType=sitk.sitkUnknown if labels else sitk.sitkFloat32,
    )
    return array_of(resampled).T


def _goes_by_index(grid: Grid, onto: Grid, source: Source, role: Role) -> bool:
    """Whether the header is to be ignored. Asks where either reading could be meant."""
    placed = grid.has_orientation and onto.has_orientation
    if _same_voxels(_index_mapping(onto, grid), grid.shape, onto) and (placed or grid.has_orientation):
        return False
    if grid.shape != onto.shape:
        if placed:
            return False
        raise UserError(
            f"The {role} {source} has shape {grid.shape} but its scan has {onto.shape}, "
            "and one of them states no position to align them by.",
            f"Save the {role} with the shape and axis order of its scan.",
        )
    answer = source.answers.mask_geometry if role == "mask" else source.answers.channel_geometry
    if answer is None and onto.has_orientation:
        raise UserError(
            f"The {role} {source} has the shape of its scan but another position, direction or voxel size.",
            f"If it lost its header, give --{role}-geometry image to lay it on the scan voxel by voxel. "
            f"If its header is right, give --{role}-geometry header.",
        )
    return answer != "header" or not onto.has_orientation


def _index_mapping(start: Grid, end: Grid) -> np.ndarray:
    """Takes an index of `start` to the index of the same place in `end`."""
    # Where an sform lacks the voxel size, a file cut from it with nibabel lacks it too; one from ITK has it.
    stated = [np.sort(np.linalg.norm(grid.matrix[:3, :3], axis=0)) for grid in (start, end)]
    true = [np.sort(grid.spacing) for grid in (start, end)]
    if np.allclose(stated[0], stated[1], rtol=1e-3) and not np.allclose(true[0], true[1], rtol=1e-3):
        return np.linalg.solve(end.matrix, start.matrix)
    return np.linalg.solve(end.true_matrix, start.true_matrix)


def _corners(low: np.ndarray, high: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    """(8, 3): where `mapping` takes the corners of a box."""
    return np.array(list(product(*zip(low, high, strict=True)))) @ mapping[:3, :3].T + mapping[:3, 3]


def _same_voxels(mapping: np.ndarray, shape: tuple[int, ...], onto: Grid) -> bool:
    """Whether the grids differ only in the order and direction of their axes."""
    steps = np.abs(np.rint(mapping[:3, :3]))
    if not np.array_equal(steps @ steps.T, np.eye(3)) or not np.array_equal(steps @ onto.shape, shape):
        return False
    box = np.zeros(3), np.array(onto.shape) - 1
    exact, whole = _corners(*box, mapping), _corners(*box, np.rint(mapping))
    return bool(np.abs(exact - whole).max() < TOLERANCE and not whole.min(axis=0).any())


def _turned(array: np.ndarray, mapping: np.ndarray, onto: Grid) -> np.ndarray | None:
    if not _same_voxels(mapping, array.shape, onto):
        return None
    steps = np.rint(mapping[:3, :3])
    flipped = np.flip(array, tuple(np.flatnonzero(steps.sum(axis=1) < 0)))
    return flipped.transpose(np.abs(steps).argmax(axis=0))


def _overlaps(grid: Grid, onto: Grid) -> bool:
    """Whether the bounding box of each, along the other's axes, reaches into the other."""
    for start, end in ((grid, onto), (onto, grid)):
        corners = _corners(np.full(3, -0.5), np.array(start.shape) - 0.5, _index_mapping(start, end))
        if (corners.max(axis=0) <= -0.5).any() or (corners.min(axis=0) >= np.array(end.shape) - 0.5).any():
            return False
    return True


def _labels_outside(mask: Volume, onto: Grid) -> bool:
    mapping, end = _index_mapping(mask.grid, onto), np.array(onto.shape) - 0.5

    def outside(points: np.ndarray) -> bool:
        return bool((points < -0.5 - TOLERANCE).any() or (points > end + TOLERANCE).any())

    if not outside(_corners(np.zeros(3), np.array(mask.grid.shape) - 1, mapping)):
        return False
    return any(
        outside(np.argwhere(plane) @ mapping[:3, :2].T + mapping[:3, 2] * k + mapping[:3, 3])
        for k, plane in enumerate(np.moveaxis(mask.array, 2, 0))
    )
