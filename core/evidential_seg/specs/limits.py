"""Bounds on a plan that came in someone else's model or project. All lie far above what the planner makes."""

import math

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.plan import Network, Plan, Transformer

MAX_WINDOW_VOXELS = 512**3
MAX_BATCH_VOXELS = 2**30
MAX_OVERLAP = 4096
"""Windows that cover one voxel."""
MAX_WEIGHTS = 250_000_000
MAX_LEVELS = 10
MAX_DEPTH = 32
MAX_ATTENTION_SIDE = 16


def check_plan(plan: Plan, channels: int, classes: int, source: object, weights: int = MAX_WEIGHTS) -> None:
    """`classes` leaves out the background. `weights` is the most that `source` can hold."""
    fault = _misfit(plan, channels, classes) or _excess(plan, min(weights, MAX_WEIGHTS))
    if fault:
        raise UserError(
            f"The plan in {source} cannot be right: {fault}.", "Get the file again, or train a new model."
        )


def _misfit(plan: Plan, channels: int, classes: int) -> str | None:
    preparation, network = plan.preparation, plan.network
    sizes = [plan.patch, plan.window, plan.window_stride, preparation.spacing, *network.strides]
    sizes += [preparation.slice_shape] if preparation.slice_shape else []
    if plan.dimensions not in (2, 3) or any(len(size) != plan.dimensions for size in sizes):
        return "its sizes are not all 2-D or all 3-D"
    if not all(
        0 < side < 2**31
        for size in (*sizes, network.widths, [plan.batch, network.depth + 1])
        for side in size
    ):
        return "a size is zero, negative or enormous"
    if not 0 < len(network.strides) == len(network.widths) - 1 < MAX_LEVELS or network.depth > MAX_DEPTH:
        return (
            f"its network needs 2 to {MAX_LEVELS} levels with strides between, and a depth up to {MAX_DEPTH}"
        )
    if not 0 < channels == len(preparation.ct_windows) or preparation.slice_axis not in range(3):
        return "it does not fit the scans' channels or axes"
    if not all(0 < index <= classes for index in (*plan.single_piece_classes, *plan.constant_classes)):
        return "it names a class that does not exist"
    if any(stride > side for stride, side in zip(plan.window_stride, plan.window, strict=True)):
        return "its windows leave gaps"
    if plan.dimensions == 3 and (plan.transformer or preparation.neighbours):
        return "it is 3-D, with settings that are only for slices"
    if plan.transformer and not _is_buildable(plan.transformer):
        return "its transformer's sizes do not fit together"
    if not (
        0 <= network.dropout < 1 and 0 < plan.dual_confidence.passes * plan.dual_confidence.pixels < 2**16
    ):
        return "its dropout, noisy passes or sampled pixels are out of range"
    return None


def _is_buildable(transformer: Transformer) -> bool:
    widths, head = transformer.widths, transformer.head_width
    return (
        1 < len(widths) <= MAX_LEVELS
        and all(0 < side <= MAX_ATTENTION_SIDE for side in (transformer.token, transformer.window))
        and transformer.token << (len(widths) - 1) <= 256
        and all(0 < head <= width and width % head == 0 for width in widths)
        and 0 < transformer.pixel_width <= widths[0]
    )


def _excess(plan: Plan, weights: int) -> str | None:
    window = math.prod(plan.window)
    for what, amount, limit in (
        ("voxels in a window", window, MAX_WINDOW_VOXELS),
        ("voxels in a batch", plan.batch * math.prod(plan.patch), MAX_BATCH_VOXELS),
        ("windows over each voxel", window // math.prod(plan.window_stride), MAX_OVERLAP),
        ("weights", _fewest_weights(plan.network, plan.transformer), weights),
    ):
        if amount > limit:
            return f"it asks for {amount:,} {what}, and the limit is {limit:,}"
    return None


def _fewest_weights(network: Network, transformer: Transformer | None) -> int:
    """Any block has a 3 x 3 convolution, or as much in its attention and perceptron."""
    finest, *others = network.widths
    others += transformer.widths if transformer else ()
    return 9 * (finest**2 + max(network.depth, 1) * sum(width**2 for width in others))
