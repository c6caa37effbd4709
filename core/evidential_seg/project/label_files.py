"""Checking and reading the label arrays that a project stores."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from evidential_seg.project.cases import Case
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.reading import blaming, read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume


def read_labels(path: Path, grid: Grid) -> Volume:
    """The recorded grid says what a NIfTI header cannot, such as that there is no geometry."""
    array = read_volume(Source(path=path)).array
    if array.shape != grid.shape:
        raise UserError(f"{path} was changed outside the project.", "Import it as a new mask instead.")
    return Volume(array, grid)


def read_layer(path: Path, grid: Grid) -> Volume:
    """As stored: scaling a map to lie between 0 and 1 would take four times the memory."""
    import nibabel as nib  # Slow to import, and a panel opens without it.

    with blaming(Source(path=path)):
        stored = nib.load(path).dataobj.get_unscaled()  # type: ignore[attr-defined]
        return Volume(np.reshape(stored, grid.shape, order="F"), grid)


def checked_labels(case: Case, mask: Volume, values: Collection[int], *, complete: bool) -> Volume:
    """A copy in a signed type that other tools open, if it fits the case and holds only known values."""
    if mask.array.shape != case.grid.shape or not mask.grid.matches(case.grid):
        raise UserError(f"The mask does not lie on the grid of {case.name}.", "Resample it onto the image.")
    marked = mask.array[(mask.array != 0) & (mask.array != UNKNOWN)]
    strays, counts = np.unique(marked[~np.isin(marked, list(values))], return_counts=True)
    if strays.size:
        raise UserError(
            f"The mask holds the value {strays[0]} in {counts[0]:,} voxels, and no class has that value.",
            f"Erase those voxels, or add the class (--classes {strays[0]}=NAME).",
        )
    array = mask.array.astype(np.int16 if max(values, default=0) < 2**15 else np.int32)
    return Volume(np.maximum(array, 0, out=array) if complete else array, case.grid)
