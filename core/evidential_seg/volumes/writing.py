"""Writing masks and maps as files that other tools open."""

from pathlib import Path

import numpy as np

from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.formats import nifti
from evidential_seg.volumes.reading import read_header
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume


def write_volume(
    path: Path, volume: Volume, like: Source | None = None, scale: float | None = None, durable: bool = True
) -> None:
    """Writes .nii.gz, .nii or .nrrd, all of it or nothing.

    NIfTI output copies the geometry fields of `like`, if that is a NIfTI file on the same grid.
    Readers get the voxels multiplied by `scale`, so a map from 0 to 1 can be stored in bytes.
    """
    if volume.array.dtype == bool:
        volume = Volume(volume.array.view(np.uint8), volume.grid)
    if not path.name.lower().endswith((".nii.gz", ".nii")):
        raise UserError(f"{path.name} has no extension that can be written.", "Use .nii.gz, .nii or .nrrd.")
    with atomic_path(path, durable=durable) as partial:
        nifti.save(partial, volume, _template(like, volume), scale)


def _template(like: Source | None, volume: Volume) -> Path | None:
    """A scan that has gone or changed must not keep a mask from being saved, nor misplace it."""
    if like is None or like.members or format_of(like.path) != "nifti":
        return None
    try:
        return like.path if read_header(Source(path=like.path)).grid == volume.grid else None
    except UserError:
        return None
