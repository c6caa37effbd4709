"""How large the structures are."""

from collections.abc import Collection, Mapping, Sequence

from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.volumes.grid import Grid


def structures(classes: Sequence[LabelClass], regions: RegionValues) -> RegionValues:
    """All that is scored and measured: the classes, then the regions."""
    return {label.name: (label.value,) for label in classes} | regions


def region_voxels(voxels: Mapping[int, int], regions: RegionValues) -> dict[str, int]:
    return {name: sum(voxels.get(value, 0) for value in values) for name, values in regions.items()}


def known_voxels(
    voxels: Mapping[int, int], measured: RegionValues, covers: Collection[int]
) -> dict[str, int]:
    """A mask says nothing of a class that was added after it, which is not the same as finding none."""
    return region_voxels(
        voxels, {name: values for name, values in measured.items() if set(values) <= set(covers)}
    )


def volume_titles(measured: RegionValues) -> list[str]:
    return [f"{name}_ml" for name in measured]


def volume_cells(
    voxels: Mapping[int, int], measured: RegionValues, grid: Grid, covers: Collection[int] | None = None
) -> list[str]:
    """A table's millilitres. They are empty without a voxel size, and for classes outside `covers`."""
    size = grid.voxel_ml
    counts = region_voxels(voxels, measured) if covers is None else known_voxels(voxels, measured, covers)
    return [f"{counts[name] * size:.6g}" if size and name in counts else "" for name in measured]
