"""Making a volume of the frames of one series."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.formats.dicom.files import Frame, read_file
from evidential_seg.volumes.formats.dicom.pixels import read_frames
from evidential_seg.volumes.grid import SWAP_LPS_RAS, Grid
from evidential_seg.volumes.header import RGB, Header
from evidential_seg.volumes.source import Source

SAME_PLANE_MM = 0.01
_EVEN = 0.1
"""Slices within this part of a step from an even spacing are off by rounding."""
_MAX_GROWTH = 8
"""How many slices an uneven series may get for each that was scanned."""


@dataclass(frozen=True)
class _Stack:
    header: Header
    planes: list[list[Frame]]
    """For each scanned slice, its frame of each volume."""


def describe(source: Source) -> Header:
    return _stack(source).header


def load(source: Source) -> np.ndarray:
    stack = _stack(source)
    volume, colour = _volume_and_colour(stack, source)
    slices = _read_slices([plane[volume] for plane in stack.planes], colour)
    grid = stack.header.grid
    return (_interpolated(slices, grid, source.is_mask) if grid.scanned_slices else slices).T


def scanned_frames(source: Source) -> list[Frame]:
    """Those that `load` reads, in the order of k."""
    stack = _stack(source)
    return [plane[_volume_and_colour(stack, source)[0]] for plane in stack.planes]


def normal_of(frame: Frame) -> np.ndarray:
    normal = np.cross(frame.directions[:3], frame.directions[3:])
    return normal / (np.linalg.norm(normal) or 1)


def frame_affine(frame: Frame, step: np.ndarray) -> np.ndarray:
    """To RAS, for a stack that starts at `frame` and goes on by `step`, in LPS."""
    affine = np.eye(4)
    affine[:3, :2] = np.reshape(frame.directions, (2, 3)).T * (frame.pixel_size or 1)
    affine[:3, 2], affine[:3, 3] = step, frame.position
    return SWAP_LPS_RAS @ affine


def _stack(source: Source) -> _Stack:
    files = [read_file(path) for path in source.files()]
    frames = [frame for file in files for frame in file.frames]
    if not frames:
        raise ValueError("it holds no image")
    if frames[0].position:
        planes = _planes(frames, source)
        grid, notices = _grid([plane[0] for plane in planes], files[0].shape, source)
    else:
        planes, notices = [[frame] for frame in frames], ()
        size, thickness = frames[0].pixel_size, frames[0].thickness or float(len(frames) == 1)
        known = len(size) == 2 and min(*size, thickness) > 0
        grid = Grid.unplaced((*files[0].shape, len(frames)), (*size, thickness) if known else None)
    colours = RGB if files[0].in_colour else ()
    return _Stack(Header(grid, notices, len(planes[0]) * (len(colours) or 1), colours), planes)


def _volume_and_colour(stack: _Stack, source: Source) -> tuple[int, int]:
    return divmod(source.index or 0, len(stack.header.channel_names) or 1)


def _planes(frames: Sequence[Frame], source: Source) -> list[list[Frame]]:
    if not np.allclose([frame.directions for frame in frames], frames[0].directions, atol=1e-2):
        raise UserError(
            f"The slices of {source} are not parallel.", "Export each stack as a series of its own."
        )
    heights = np.array([frame.position for frame in frames]) @ normal_of(frames[0])
    order = np.argsort(heights)
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > SAME_PLANE_MM) + 1)
    if len({len(group) for group in groups}) > 1:
        raise UserError(
            f"The series in {source} has more images at some positions than at others.",
            "Some files are missing, or two acquisitions are mixed: export the series again.",
        )
    return [sorted((frames[index] for index in group), key=lambda frame: frame.order) for group in groups]


def _grid(frames: Sequence[Frame], shape: tuple[int, int], source: Source) -> tuple[Grid, tuple[str, ...]]:
    """A gantry tilt shears the grid, so that no voxel has to be interpolated for it."""
    first, normal = frames[0], normal_of(frames[0])
    if len(frames) == 1:
        return Grid.from_affine((*shape, 1), frame_affine(first, normal * (first.thickness or 1))), ()
    offsets = np.array([frame.position for frame in frames]) - first.position
    along = offsets @ normal / (offsets[-1] @ normal)
    if np.abs(offsets - np.outer(along, offsets[-1])).max() > 0.5 * min(first.pixel_size or (1,)):
        raise UserError(
            f"The slices in {source} are shifted against each other.",
            "Export each stack as a series of its own, or convert the scan to NIfTI.",
        )
    steps = len(frames) - 1
    even = np.abs(along * steps - np.arange(len(frames))).max() < _EVEN
    if not even:
        steps = min(round(1 / _smallest_gap(along)), _MAX_GROWTH * steps)
    grid = Grid.from_affine((*shape, steps + 1), frame_affine(first, offsets[-1] / steps))
    grid = grid.model_copy(update={"has_geometry": bool(first.pixel_size)})
    notices = []
    if (tilt := np.degrees(np.arccos(min(1, offsets[-1] @ normal / np.linalg.norm(offsets[-1]))))) > 0.5:
        notices.append(f"The gantry was tilted by {tilt:.1f} degrees; each slice stays where it was scanned.")
    if not even:
        gaps = np.diff(along) * np.linalg.norm(offsets[-1])
        grid = grid.model_copy(update={"scanned_slices": tuple((along * steps).tolist())})
        notices.append(
            f"Slices are missing or uneven ({gaps.min():.3g} to {gaps.max():.3g} mm apart) "
            f"and were interpolated to {grid.spacing[2]:.3g} mm."
        )
    return grid, tuple(notices)


def _smallest_gap(along: np.ndarray) -> float:
    """The mean of the gaps that differ from the smallest only by rounding."""
    gaps = np.diff(along)
    return float(gaps[gaps < gaps.min() * (1 + _EVEN)].mean())


def _read_slices(frames: Sequence[Frame], colour: int) -> np.ndarray:
    """(k, j, i), rescaled. Whole numbers stay whole."""
    by_file: dict[Path, list[int]] = {}
    for k, frame in enumerate(frames):
        by_file.setdefault(frame.file, []).append(k)
    slices = np.empty((len(frames), *read_file(frames[0].file).shape[::-1]), np.uint8)
    for path, places in by_file.items():
        for k, stored in zip(places, read_frames(path, [frames[k].number for k in places]), strict=True):
            plane = _rescaled(stored[..., colour] if stored.ndim == 3 else stored, frames[k])
            slices = slices.astype(np.result_type(slices, plane), copy=False)
            slices[k] = plane
    return slices


def _rescaled(stored: np.ndarray, frame: Frame) -> np.ndarray:
    if (frame.slope, frame.intercept) == (1, 0):
        return stored
    ends = [float(end) * frame.slope + frame.intercept for end in (stored.min(), stored.max())]
    whole = frame.slope.is_integer() and frame.intercept.is_integer() and stored.dtype.kind != "f"
    if whole and min(ends) >= -(2**15) and max(ends) < 2**15:
        return (stored.astype(np.int32) * int(frame.slope) + int(frame.intercept)).astype(np.int16)
    return np.multiply(stored, frame.slope, dtype=np.float32) + np.float32(frame.intercept)


def _interpolated(slices: np.ndarray, grid: Grid, labels: bool) -> np.ndarray:
    even = np.empty(grid.shape[::-1], slices.dtype)
    for k, place in enumerate(np.interp(range(len(even)), grid.scanned_slices, range(len(slices)))):
        below, weight = int(place), np.float32(place % 1)
        if labels or min(weight, 1 - weight) < 0.01:
            even[k] = slices[round(place)]
        else:
            blend = (1 - weight) * slices[below] + weight * slices[below + 1]
            even[k] = blend if even.dtype.kind == "f" else np.rint(blend)
    return even
