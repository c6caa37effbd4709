"""Reading scans, whatever their format."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType

import numpy as np

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import Header
from evidential_seg.volumes.placement import place
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume

MAX_VOXELS = 2**32
"""In one 3-D volume: four times a whole-body CT of 1024 x 1024 x 1024."""
MAX_VOLUMES = 10_000
"""Along a fourth axis."""
MAX_FILE_VOXELS = 2**34
"""In all the volumes of one file."""


def read_header(source: Source) -> Header:
    """Reads no voxels."""
    with blaming(source):
        header: Header = reader_of(source).describe(source)
    check_grid(header.grid, source)
    limit = min(MAX_VOLUMES, MAX_FILE_VOXELS // math.prod(header.grid.shape))
    if not 0 < header.volumes <= limit:
        raise UserError(
            f"{source} claims to hold {header.volumes:,} volumes; at their size, the limit is {limit:,}.",
            "Its header is probably damaged: export the scan again.",
        )
    if source.answers.voxel_size and not header.grid.has_geometry:
        return replace(header, grid=Grid.unplaced(header.grid.shape, source.answers.voxel_size))
    return header


def read_volume(source: Source) -> Volume:
    """Voxels keep their stored type, unless the file scales them."""
    return _load(source, read_header(source))


def read_channels(sources: Sequence[Source]) -> tuple[np.ndarray, Grid, tuple[str, ...]]:
    """A (c, i, j, k) array on the grid of the first source, that grid, and notices for the user."""
    headers = [read_header(source) for source in sources]
    grid, notices, arrays = headers[0].grid, [*headers[0].notices], []
    for source, header in zip(sources, headers, strict=True):
        volume = _load(source, header)
        _check_finite(volume.array, source)
        array, moved = place(volume, grid, source, "channel")
        arrays.append(array.T)
        notices += moved
    # Stacking in the files' memory order spares a transposing copy.
    stacked = arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
    return stacked.transpose(0, 3, 2, 1), grid, tuple(notices)


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Turns whatever a library raises on a damaged file into a message that names the file."""
    try:
        yield
    except UserError:
        raise
    except MemoryError as error:
        raise UserError(f"{source} does not fit in memory.", "Crop or downsample it.") from error
    except FileNotFoundError as error:
        raise UserError(
            f"{error.filename or source} does not exist.",
            "Put it back, or relink the project to where the scans are now.",
        ) from error
    except ImportError as error:
        raise UserError(
            f"Reading {source} needs the Python package {error.name}.",
            "Install it, or convert the file to NIfTI.",
        ) from error
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".")
        raise UserError(f"{source} cannot be read: {reason}.", "Copy or export it again.") from error


def check_grid(grid: Grid, source: Source) -> None:
    """Refuses a header that no scanner wrote, before any memory is spent on it."""
    if min(grid.shape) < 1 or math.prod(grid.shape) > MAX_VOXELS:
        raise UserError(
            f"{source} claims to have {' x '.join(map(str, grid.shape))} voxels; "
            f"a volume may have from 1 to {MAX_VOXELS:,}.",
            "If the header is right, crop or downsample the scan. Otherwise export it again.",
        )
    matrix = grid.matrix
    edges = np.linalg.norm(matrix[:3, :3], axis=0).prod()
    if not np.isfinite(matrix).all() or abs(np.linalg.det(matrix)) <= 1e-3 * edges:
        raise UserError(
            f"The geometry of {source} is impossible: its axes are missing, parallel or not numbers.",
            "Export the scan again.",
        )


def reader_of(source: Source) -> ModuleType:
    """Imported on demand: some need libraries that Slicer lacks."""
    name = format_of(source.first_file) or "dicom"
    if source.members and name != "dicom":
        name = "stack"
    return import_module(f"evidential_seg.volumes.formats.{name}")


def _load(source: Source, header: Header) -> Volume:
    if source.index is None and header.volumes > 1:
        raise UserError(
            f"{source} holds {header.volumes} volumes where one is expected.",
            "Save each as a file of its own.",
        )
    if (source.index or 0) >= header.volumes:
        raise UserError(f"{source} has fewer volumes than it had.", "Put the original back.")
    with blaming(source):
        array = reader_of(source).load(source)
        if array.dtype.kind not in "buif":
            raise ValueError(f"its voxels are {array.dtype.name}, not real numbers")
        return Volume(array.astype(array.dtype.newbyteorder("="), copy=False), header.grid)


def _check_finite(array: np.ndarray, source: Source) -> None:
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        raise UserError(
            f"{source} has {np.count_nonzero(~np.isfinite(array)):,} voxels that are NaN or infinite.",
            "Replace them with the background's value.",
        )
