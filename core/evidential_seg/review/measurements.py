"""How large the structures are."""

from collections.abc import Mapping

from evidential_seg.volumes.grid import Grid


def volumes_ml(voxels: Mapping[int, int], grid: Grid) -> dict[int, float | None]:
    """Turns voxel counts by class value into millilitres: None where the file gives no voxel size."""
    voxel_ml = grid.voxel_ml
    return {value: None if voxel_ml is None else count * voxel_ml for value, count in voxels.items()}
