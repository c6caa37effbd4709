"""TIFF, with the axes and voxel sizes that OME and ImageJ add."""

import math
from xml.etree import ElementTree

import numpy as np
import tifffile

from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import RGB, Header
from evidential_seg.volumes.source import Source

_MM_PER_UNIT = {"m": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6} | dict.fromkeys(
    ("\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m", "\\u00B5m", "um", "micron", "microns"), 1e-3
)


def describe(source: Source) -> Header:
    with tifffile.TiffFile(source.path) as file:
        series = _series(file)
        others, channels, space = _axes(series)
        shape = [*(series.shape[axis] for axis in space), 1][:3]
        count = math.prod(series.shape[axis] for axis in channels)
        names = _channel_names(file, count) if count > 1 else ()
        sizes = _voxel_size(file)
        if sizes and len(sizes) == 2:
            sizes = [*sizes, 1.0] if shape[2] == 1 else None
        volumes = (len(names) or 1) * math.prod(series.shape[axis] for axis in others)
        return Header(Grid.unplaced(shape, sizes), volumes=volumes, channel_names=names)


def load(source: Source) -> np.ndarray:
    with tifffile.TiffFile(source.path) as file:
        series = _series(file)
        others, channels, space = _axes(series)
        array = _decoded(series, source).transpose(*others, *channels, *space)
        step, channel = divmod(source.index or 0, len(describe(source).channel_names) or 1)
        picked = array[np.unravel_index(step, array.shape[: len(others)])] if others else array
        if channels:
            picked = picked[np.unravel_index(channel, picked.shape[: len(channels)])]
    return np.atleast_3d(picked.copy(order="F") if others or channels else picked)


def _series(file: tifffile.TiffFile) -> tifffile.TiffPageSeries:
    """Slices that were appended one by one are a series each."""
    # tifffile gives the pages that it can reach, and only logs that more were promised.
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
        raise EOFError("it ends before its last page")
    first, *rest = file.series
    if rest and not file.is_ome and all(other.shape == first.shape == first.keyframe.shape for other in rest):
        pages = [series.keyframe for series in file.series]
        return tifffile.TiffPageSeries(pages, (len(pages), *first.shape), first.dtype, "Z" + first.axes)
    if any(other.shape == first.shape for other in rest):
        raise ValueError(f"it holds {len(file.series)} separate images, and each needs a file of its own")
    return first


def _decoded(series: tifffile.TiffPageSeries, source: Source) -> np.ndarray:
    if series.keyframe.compression in tifffile.TIFF.DECOMPRESSORS:
        return series.asarray()
    # tifffile leaves LZW and JPEG to a large optional package; ITK has them built in.
    import SimpleITK as sitk

    image = sitk.ReadImage(str(source.path), imageIO="TIFFImageIO")
    return sitk.GetArrayFromImage(image).reshape(series.shape)


def _axes(series: tifffile.TiffPageSeries) -> tuple[list[int], list[int], list[int]]:
    """The numbers of the other axes, of the channel axes, and of x, y and z."""
    axes = series.axes
    # Plain pages are slices.
    depth = axes.find("Z") if "Z" in axes else max(axes.rfind("Q"), axes.rfind("I"))
    space = [axes.index("X"), axes.index("Y"), *([depth] if depth >= 0 else [])]
    channels = [number for number, axis in enumerate(axes) if axis in "CS"]
    return [number for number in range(len(axes)) if number not in space + channels], channels, space


def _ome_pixels(file: tifffile.TiffFile) -> ElementTree.Element | None:
    return ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels") if file.ome_metadata else None


def _channel_names(file: tifffile.TiffFile, count: int) -> tuple[str, ...]:
    if "C" not in file.series[0].axes and count in (3, 4):
        return RGB
    pixels = _ome_pixels(file)
    names = [] if pixels is None else [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]
    return tuple(names if len(set(names) - {""}) == count else (f"{number:04}" for number in range(count)))


def _voxel_size(file: tifffile.TiffFile) -> list[float] | None:
    """In mm, without z if that is not stated. A plain TIFF's resolution is a printer's, and is ignored."""
    if (pixels := _ome_pixels(file)) is not None:
        sizes = [
            float(pixels.get(f"PhysicalSize{axis}", 0))
            * _MM_PER_UNIT.get(pixels.get(f"PhysicalSize{axis}Unit", "um"), 0)
            for axis in "XYZ"
        ]
    else:
        fields = file.imagej_metadata or {}
        unit = _MM_PER_UNIT.get(fields.get("unit", ""), 0)
        sizes = [unit / dots if dots else 0 for dots in file.pages.first.resolution]
        sizes.append(unit * abs(fields.get("spacing", 0)))
    return [size for size in sizes if size > 0] if min(sizes[:2]) > 0 else None
