"""How large the structures are."""

from collections.abc import Mapping, Sequence

from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.volumes.grid import Grid


def structures(classes: Sequence[LabelClass], regions: RegionValues) -> RegionValues:
    """All that is scored and measured: the classes, then the regions."""
    return {label.name: (label.value,) for label in classes} | regions


def region_voxels(voxels: Mapping[int, int], regions: RegionValues) -> dict[str, int]:
    return {name: sum(voxels.get(value, 0) for value in values) for name, values in regions.items()}


def volume_titles(measured: RegionValues) -> list[str]:
    return [f"{name}_ml" for name in measured]


def volume_cells(voxels: Mapping[int, int], measured: RegionValues, grid: Grid) -> list[str]:
    """A table's millilitres, which are empty where the file gives no voxel size."""
    voxel_ml = grid.voxel_ml
    counts = region_voxels(voxels, measured).values()
    return ["" if voxel_ml is None else f"{count * voxel_ml:.6g}" for count in counts]
