"""The published settings. Only the batch gives way, to memory."""

import math

from evidential_seg.engine.planning.geometry import Geometry
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.plan import Augmentation, Network, Optimiser, Plan, Preparation
from evidential_seg.specs.request import TrainRequest


def paper_plan(request: TrainRequest, geometry: Geometry, classes: int, resources: Resources) -> Plan:
    flat = geometry.dimensions == 2
    patch, batch, stride = ((256, 256), 24, (128, 128)) if flat else ((112, 112, 80), 4, (18, 18, 4))
    network = Network(
        kind="unet" if flat else "vnet", widths=(16, 32, 64, 128, 256), strides=((2,) * len(patch),) * 4
    )
    pairs_that_fit = int(resources.fitting_voxels(network.kind, 16, classes) / math.prod(patch) / 2)
    if geometry.chosen_spacing is not None:
        preparation = Preparation(spacing=tuple(geometry.chosen_spacing))
    elif flat:
        preparation = Preparation(spacing=(geometry.scan.mean() / 256,) * 2, slice_shape=(256, 256))
    else:
        preparation = Preparation(spacing=tuple(geometry.spacing))
    return Plan(
        method=request.method,
        recipe="paper",
        preparation=preparation,
        network=network,
        patch=patch,
        batch=min(batch, 2 * max(pairs_that_fit, 1)),
        augmentation=Augmentation(quarter_turns=True, degrees=20 if flat else 0),
        optimiser=Optimiser(kind="sgd", learning_rate=0.1, weight_decay=1e-4),
        window=patch,
        window_stride=stride,
    )
