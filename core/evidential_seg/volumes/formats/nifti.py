"""NIfTI-1, NIfTI-2 and Analyze."""

from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel.openers import ImageOpener

from evidential_seg.volumes.formats.streams import gzipped, voxel_bytes
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import RGB, Header
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # metres and microns
_GEOMETRY_FIELDS = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units", "dim_info"),
)
_NIFTI1_LONGEST_AXIS = 32767


def describe(source: Source) -> Header:
    header = _header(source.path)
    shape = (*header.get_data_shape(), 1, 1)
    grid, notices = _grid(header, shape[:3], source.path)
    if header.get_data_dtype().names:
        return Header(grid, notices, volumes=3, channel_names=RGB)
    return Header(grid, notices, volumes=int(np.prod(shape[3:], dtype=object)))


def load(source: Source) -> np.ndarray:
    header = _header(source.path)
    shape = (*header.get_data_shape(), 1, 1)[:3]
    dtype, index = header.get_data_dtype(), source.index or 0
    array = np.empty(shape, dtype, order="F")
    data_file = source.files()[-1]
    start = max(header.get_data_offset(), header.single_vox_offset if data_file == source.path else 0)
    # ISA-L unpacks three times as fast as zlib, and unpacking is most of the wait for a large scan.
    with igzip.open(data_file) if data_file.suffix.lower() == ".gz" else ImageOpener(str(data_file)) as file:
        file.seek(start + (0 if dtype.names else index * array.nbytes))
        for piece in voxel_bytes(array):
            if file.readinto(piece) != len(piece):
                raise EOFError("it ends before its last voxel")
        file.read(1)  # At the end of the stream, gzip compares its checksum.
    if dtype.names:
        return array[dtype.names[index]]
    slope, intercept = header.get_slope_inter()
    if slope is not None and (slope, intercept or 0) != (1, 0):
        array = np.multiply(array, slope, dtype=np.float32)
        array += intercept or 0
    return array


def save(path: Path, volume: Volume, like: Path | None, scale: float | None) -> None:
    original = _header(like) if like else None
    if not isinstance(original, nib.Nifti1Header):
        original = None
    wide = isinstance(original, nib.Nifti2Header) or max(volume.grid.shape) > _NIFTI1_LONGEST_AXIS
    header = nib.Nifti2Header() if wide else nib.Nifti1Header()
    flat = original is not None and len(original.get_data_shape()) == 2
    header.set_data_shape(volume.grid.shape[:2] if flat else volume.grid.shape)
    header.set_data_dtype(volume.array.dtype)
    header.set_slope_inter(scale or 1, 0)
    if original is None:
        _state_geometry(header, volume.grid)
    else:
        for field in _GEOMETRY_FIELDS:
            header[field] = original[field]
    start = BytesIO()
    header.write_to(start)
    pieces = chain([start.getbuffer()], voxel_bytes(volume.array))
    with path.open("wb") as file:
        file.writelines(gzipped(pieces) if path.suffix.lower() == ".gz" else pieces)


def _header(path: Path) -> Any:
    """As stored: `nibabel.load` would turn a missing pixdim into 1 mm, and takes several times as long."""
    with ImageOpener(str(path)) as file:
        block = file.read(nib.Nifti2Header.sizeof_hdr)
    for kind in (nib.Nifti2Header, nib.Nifti1Header, nib.Spm2AnalyzeHeader):
        if kind.may_contain_header(block):
            return kind(block[: kind.sizeof_hdr], check=False)
    raise ValueError("it has no NIfTI or Analyze header")


def _grid(header: Any, shape: tuple[int, ...], path: Path) -> tuple[Grid, tuple[str, ...]]:
    if not isinstance(header, nib.Nifti1Header):
        header["pixdim"] = np.where(header["pixdim"] == 0, 1, np.abs(header["pixdim"]))
        affine = nib.load(path).affine if _has_spm_matrix(path) else header.get_best_affine()  # type: ignore[attr-defined]
        # Analyze does not say which side is left.
        return Grid.from_affine(shape, affine).model_copy(update={"has_orientation": False}), ()
    unit_code = int(header["xyzt_units"]) & 7
    unit = _MM_PER_UNIT.get(unit_code, 1.0)
    pixdim = np.abs(header["pixdim"][1:4].astype(float))
    stated = np.isfinite(pixdim) & (pixdim > 0)
    pixdim = np.where(stated, pixdim, 1.0)
    if header["sform_code"] > 0:
        affine = header.get_sform()
    elif header["qform_code"] > 0:
        header["pixdim"][:4] = (-1 if header["pixdim"][0] < 0 else 1, *pixdim)
        affine = header.get_qform()
    else:
        sized = stated[:2].all() and (unit_code > 0 or (pixdim != 1).any())
        return Grid.unplaced(shape, pixdim * unit if sized else None), ()
    if shape[2] == 1 and not affine[:3, 2].any():
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / (np.linalg.norm(normal) or 1) * pixdim[2]
    affine[:3] *= unit
    lengths = np.linalg.norm(affine[:3, :3], axis=0)
    pixdim = np.where(stated, pixdim * unit, lengths)
    # Under a gantry tilt, pixdim may give the distance between the slices' planes.
    square_on = (*lengths[:2], abs(np.linalg.det(affine)) / (lengths[0] * lengths[1] or 1))
    if any((np.abs(pixdim - sizes) <= 1e-3 * pixdim).all() for sizes in (lengths, square_on)):
        return Grid.from_affine(shape, affine), ()
    notice = "The header's pixdim and sform disagree on the voxel size; sizes are measured with pixdim."
    return Grid.from_affine(shape, affine, pixdim), (notice,)


def _has_spm_matrix(path: Path) -> bool:
    return path.with_suffix(".mat").is_file()


def _state_geometry(header: Any, grid: Grid) -> None:
    if grid.has_orientation or not np.allclose(grid.matrix, Grid.unplaced(grid.shape, grid.spacing).matrix):
        # Slicer needs the qform when the sform is sheared.
        header.set_qform(grid.true_matrix, code="scanner")
        header.set_sform(grid.matrix, code="scanner")
    header["pixdim"][1:4] = grid.spacing
    header.set_xyzt_units("mm" if grid.has_geometry else "unknown")
