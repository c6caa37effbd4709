"""Writing masks and maps as files that other tools open."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.formats import nrrd
from evidential_seg.volumes.labels import as_labels, check_values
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
    from evidential_seg.volumes.formats import nifti  # Slow to import, and a panel opens without it.

    volume = Volume(_storable(volume.array), volume.grid)
    if not path.name.lower().endswith((".nii.gz", ".nii", ".nrrd")):
        raise UserError(f"{path.name} has no extension that can be written.", "Use .nii.gz, .nii or .nrrd.")
    with atomic_path(path, durable=durable) as partial:
        if format_of(path) == "nifti":
            nifti.save(partial, volume, _template(like, volume), scale)
        elif scale is None:
            nrrd.save(partial, volume)
        else:  # NRRD has no scale factor.
            nrrd.save(partial, Volume(np.multiply(volume.array, scale, dtype=np.float32), volume.grid))


def write_segmentation(
    path: Path, volume: Volume, classes: Sequence[LabelClass], durable: bool = True
) -> None:
    """Writes a .seg.nrrd for Slicer, with a segment for each class, also the empty ones."""
    labels = as_labels(volume.array, path)
    check_values(labels, {label.value for label in classes}, path)
    with atomic_path(path, durable=durable) as partial:
        nrrd.save(partial, Volume(labels, volume.grid), nrrd.segment_fields(classes, volume.grid))


def _template(like: Source | None, volume: Volume) -> Path | None:
    """A scan that has gone or changed must not keep a mask from being saved, nor misplace it."""
    if like is None or like.members or format_of(like.path) != "nifti":
        return None
    try:
        return like.path if read_header(Source(path=like.path)).grid == volume.grid else None
    except UserError:
        return None


def _storable(array: np.ndarray) -> np.ndarray:
    if array.dtype == bool:
        return array.view(np.uint8)
    return array.astype("f4" if array.dtype == np.float16 else array.dtype.newbyteorder("="), copy=False)
