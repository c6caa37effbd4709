"""HDF5 files with the datasets `image` and `label`, whose axes are taken as (slice, row, column)."""

import h5py
import numpy as np

from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import Header
from evidential_seg.volumes.source import Source

IMAGE, LABEL = "image", "label"


def keys(source: Source) -> list[str]:
    with h5py.File(source.path, "r", locking=False) as file:
        return [key for key in (IMAGE, LABEL) if key in file]


def describe(source: Source) -> Header:
    with h5py.File(source.path, "r", locking=False) as file:
        shape = _dataset(file, source).shape
    return Header(Grid.unplaced((*shape[::-1], 1)[:3]), volumes=shape[0] if len(shape) == 4 else 1)


def load(source: Source) -> np.ndarray:
    with h5py.File(source.path, "r", locking=False) as file:
        dataset = _dataset(file, source)
        return np.atleast_3d(dataset[(source.index or 0) if dataset.ndim == 4 else ()].T)


def _dataset(file: h5py.File, source: Source) -> h5py.Dataset:
    key = source.key or (LABEL if source.is_mask else IMAGE)
    dataset = file.get(key)
    if not isinstance(dataset, h5py.Dataset) or dataset.ndim not in (2, 3, 4):
        raise ValueError(f"it has no dataset {key!r} with two to four axes")
    return dataset
