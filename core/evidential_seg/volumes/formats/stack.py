"""A volume stored as one picture for each slice."""

from dataclasses import replace

import numpy as np

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import Header
from evidential_seg.volumes.reading import read_header, read_volume
from evidential_seg.volumes.source import Source


def describe(source: Source) -> Header:
    first = read_header(_slice(source, 0))
    return replace(first, grid=Grid.unplaced((*first.grid.shape[:2], len(source.members))))


def load(source: Source) -> np.ndarray:
    array = np.empty(describe(source).grid.shape, np.uint8, order="F")
    for k in range(len(source.members)):
        plane = read_volume(_slice(source, k)).array
        if plane.shape != (*array.shape[:2], 1):
            raise UserError(
                f"{_slice(source, k)} has another size than the first slice in its folder.",
                "Move it away, or give --numbered-images cases if each picture is a case of its own.",
            )
        array = array.astype(np.result_type(array, plane), copy=False)
        array[..., k : k + 1] = plane
    return array


def _slice(source: Source, k: int) -> Source:
    return source.model_copy(update={"path": source.path / source.members[k], "members": ()})
