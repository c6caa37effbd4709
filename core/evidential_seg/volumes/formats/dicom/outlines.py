"""Masks from DICOM segmentations (SEG) and radiotherapy structure sets (RTSTRUCT)."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydicom.dataset import Dataset

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.formats.dicom.files import Frame, anonymous, frame_value, opened, read_file
from evidential_seg.volumes.formats.dicom.pixels import read_frames
from evidential_seg.volumes.formats.dicom.series import SAME_PLANE_MM, frame_affine, normal_of
from evidential_seg.volumes.grid import SWAP_LPS_RAS, Grid
from evidential_seg.volumes.placement import outside_notice, place
from evidential_seg.volumes.reading import check_grid
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.structures import Layer, Structure, hex_colour
from evidential_seg.volumes.volume import Volume

_ON_SLICE = 0.25
"""How far from a scanned slice, in slices, something may lie and still have been drawn on it."""
_D65_WHITE = np.array([0.95047, 1.0, 1.08883])
_XYZ_TO_RGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def layers(source: Source, onto: Grid) -> Iterator[Layer] | None:
    reader = {"SEG": _segments, "RTSTRUCT": _contours}.get(read_file(source.first_file).modality)
    return reader(source, onto) if reader else None


def _segments(source: Source, onto: Grid) -> Iterator[Layer]:
    file = read_file(source.path)
    with opened(source.path, stop_before_pixels=True) as dataset:
        structures = {
            int(item.SegmentNumber): Structure(
                anonymous(item.get("SegmentLabel"), dataset) or f"Segment {item.SegmentNumber}",
                int(item.SegmentNumber),
                _from_cielab(item.get("RecommendedDisplayCIELabValue")),
            )
            for item in dataset.SegmentSequence
            if item.SegmentNumber
        }
        is_label_map = dataset.SegmentationType == "LABELMAP"
        half = int(dataset.get("MaximumFractionalValue") or 0) // 2
        owners = [
            frame_value(dataset, frame.number, "SegmentIdentificationSequence", "ReferencedSegmentNumber")
            for frame in file.frames
        ]
    grid, slices = _segment_grid(file.frames, file.shape, onto, source)
    trusted = source.model_copy(
        update={"answers": source.answers.model_copy(update={"mask_geometry": "header"})}
    )
    groups = [structures] if is_label_map else [{number: item} for number, item in structures.items()]
    numbers = [[n for n, owner in enumerate(owners) if is_label_map or owner in group] for group in groups]
    planes = read_frames(source.path, [number for group in numbers for number in group])
    for group, frames in zip(groups, numbers, strict=True):
        array = np.zeros(grid.shape, np.min_scalar_type(max(group)) if is_label_map else np.uint8, order="F")
        for number in frames:
            plane = next(planes).T[..., None]
            array[..., slices[number]] |= plane.astype(array.dtype) if is_label_map else plane > half
        placed, notices = place(Volume(array, grid), onto, trusted, "mask")
        yield Layer(placed, group if is_label_map else {1: structures[max(group)]}, notices)


def _segment_grid(
    frames: Sequence[Frame], shape: tuple[int, int], onto: Grid, source: Source
) -> tuple[Grid, list[np.ndarray]]:
    """A grid for the frames, and the slices that each fills. Empty frames are left out of these files."""
    if not frames[0].position:
        raise ValueError("its frames state no position")
    positions, normal = np.array([frame.position for frame in frames]), normal_of(frames[0])
    heights = positions @ normal
    scan = SWAP_LPS_RAS @ onto.true_matrix
    along = _indices(positions, onto)[:, 2]
    parallel = np.abs(normal @ scan[:3, :2] / onto.spacing[:2]).max() < 1e-2
    as_thin = bool(onto.scanned_slices) or frames[0].thickness < 1.5 * onto.spacing[2]
    gaps = np.diff(np.sort(heights))
    gaps = gaps[gaps > SAME_PLANE_MM]
    # Overlapping slices are thicker than their spacing, but then frames lie on neighbouring slices.
    as_thin = as_thin or gaps.min(initial=np.inf) < 1.5 * onto.spacing[2]
    slices = [_slices_at(k, onto, axis=2) for k in along] if parallel and as_thin else []
    if slices and all(len(found) for found in slices):
        affine = frame_affine(frames[0], scan[:3, 2])
        affine[:3, 3] -= along[0] * affine[:3, 2]
        grid = Grid.from_affine((*shape, onto.shape[2]), affine)
    else:
        first, span = int(heights.argmin()), float(np.ptp(heights))
        gap = gaps.min(initial=frames[0].thickness or (np.inf if len(gaps) else min(onto.spacing)))
        steps = round(span / gap)
        step = (positions[heights.argmax()] - positions[first]) / steps if steps else normal * gap
        grid = Grid.from_affine((*shape, steps + 1), frame_affine(frames[first], step))
        slices = list(np.rint((heights - heights[first]) / (step @ normal)).astype(int)[:, None])
    check_grid(grid, source)
    return grid, slices


def _contours(source: Source, onto: Grid) -> Iterator[Layer]:
    with opened(source.path) as dataset:
        names = {
            item.ROINumber: anonymous(item.get("ROIName"), dataset)
            for item in dataset.StructureSetROISequence
        }
        for item in dataset.get("ROIContourSequence", ()):
            number, contours = item.ReferencedROINumber, item.get("ContourSequence", ())
            closed = [
                _points(contour) for contour in contours if contour.ContourGeometricType.startswith("CLOSED")
            ]
            if closed or not contours:  # Others are points and lines, such as the isocentre.
                colour = hex_colour(item.get("ROIDisplayColor") or ())
                array, outside = _filled([_indices(points, onto) for points in closed], onto, source)
                structure = Structure(names[number] or f"Structure {number}", int(number), colour)
                yield Layer(array, {1: structure}, (outside_notice(source),) if outside else ())


def _points(contour: Dataset) -> np.ndarray:
    """Splitting the text is many times faster than pydicom's object for each number."""
    value = contour.get_item("ContourData").value
    numbers = value.rstrip(b"\0").split(b"\\") if isinstance(value, bytes) else value
    return np.array(numbers, float).reshape(-1, 3)


def _filled(polygons: Sequence[np.ndarray], onto: Grid, source: Source) -> tuple[np.ndarray, bool]:
    """The voxels whose centres lie in an odd number of polygons, and whether some reach out of the scan."""
    array = np.zeros(onto.shape, np.uint8, order="F")
    if not polygons:
        return array, False
    depths = np.max([np.ptp(polygon, axis=0) for polygon in polygons], axis=0)
    axis = 2 if depths[2] < _ON_SLICE else int(depths.argmin())
    planes = np.moveaxis(array, axis, 2)
    for polygon in polygons:
        level = polygon[:, axis].mean()
        slices = _slices_at(level, onto, axis)
        if depths[axis] > _ON_SLICE or (not len(slices) and 0 < level < onto.shape[axis] - 1):
            raise UserError(
                f"The contours in {source} do not lie on the slices of its scan.",
                "Use the series that they were drawn on.",
            )
        _toggle(planes, slices, np.delete(polygon, axis, axis=1))
    points = np.concatenate(polygons)
    return array, bool((points < -0.99).any() or (points > np.array(onto.shape) - 0.01).any())


def _toggle(planes: np.ndarray, slices: np.ndarray, polygon: np.ndarray) -> None:
    """Flips the inside: along each row, every edge that is crossed flips all that follows."""
    low = np.ceil(polygon.min(axis=0)).clip(0, planes.shape[:2]).astype(int)
    high = np.ceil(polygon.max(axis=0)).clip(0, planes.shape[:2]).astype(int)
    (x, y), (next_x, next_y) = polygon.T, np.roll(polygon, -1, axis=0).T
    rows = np.arange(low[1], high[1])[:, None]
    row, edge = np.nonzero((y <= rows) != (next_y <= rows))
    crossing = x[edge] + (low[1] + row - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
    flips = np.zeros(high - low + (1, 0), np.uint8)
    np.bitwise_xor.at(flips, (np.ceil(crossing).clip(low[0], high[0]).astype(int) - low[0], row), 1)
    planes[low[0] : high[0], low[1] : high[1], slices] ^= np.bitwise_xor.accumulate(flips)[:-1, :, None]


def _indices(points: np.ndarray, onto: Grid) -> np.ndarray:
    """(n, 3) in LPS as fractional voxel indices."""
    inverse = np.linalg.inv(SWAP_LPS_RAS @ onto.true_matrix)
    return points @ inverse[:3, :3].T + inverse[:3, 3]


def _slices_at(level: float, onto: Grid, axis: int) -> np.ndarray:
    """The slices of the grid that show the scanned slice at `level`; none if there is no such slice."""
    slices = np.arange(onto.shape[axis])
    scanned = np.array(onto.scanned_slices) if axis == 2 and onto.scanned_slices else slices
    nearest = np.abs(scanned - level).argmin()
    shown = np.rint(np.interp(slices, scanned, range(len(scanned))))
    return slices[(shown == nearest) & (abs(scanned[nearest] - level) < _ON_SLICE)]


def _from_cielab(stored: Sequence[int] | None) -> str | None:
    if not stored:
        return None
    lightness, a, b = np.array(stored) / 65535 * (100, 255, 255) - (0, 128, 128)
    roots = (lightness + 16) / 116 + np.array([a / 500, 0, -b / 200])
    xyz = _D65_WHITE * np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29))
    linear = (_XYZ_TO_RGB @ xyz).clip(0, 1)
    return hex_colour(255 * np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear))
