"""What a plan may spend, and what a step costs."""

import math
from dataclasses import dataclass

from evidential_seg.specs.plan import Plan


@dataclass(frozen=True)
class Resources:
    speed: float
    """As in `Device`."""
    free_bytes: float

    def fitting_voxels(self, network_kind: str, width: int, classes: int) -> float:
        """How many a step can hold, with room to spare."""
        return 0.7 * self.free_bytes / _voxel_bytes(network_kind, width, classes)


def step_bytes(plan: Plan, classes: int) -> float:
    return (
        plan.batch * math.prod(plan.patch) * _voxel_bytes(plan.network.kind, plan.network.widths[0], classes)
    )


def _voxel_bytes(network_kind: str, width: int, classes: int) -> int:
    """Activations grow with the finest level's width, and the float32 losses with the classes."""
    return (60 if network_kind == "slim" else 110) * width + 200 * classes
