"""A plan in plain words."""

from collections.abc import Sequence

from evidential_seg.engine.device import Device
from evidential_seg.engine.job import TrainingJob
from evidential_seg.engine.planning.cohort import Cohort
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.plan import Plan

_NETWORK_NAMES = {"slim": "slim U-Net", "unet": "U-Net", "vnet": "V-Net"}


def describe(plan: Plan, job: TrainingJob, cohort: Cohort, device: Device) -> tuple[str, ...]:
    request, preparation, widths = job.request, plan.preparation, plan.network.widths
    length = f"{request.steps} steps" if request.steps else f"{request.minutes:g} min"
    grid = f"voxels of {_by(preparation.spacing)} mm"
    if preparation.slice_shape:
        grid = f"each stretched to {_by(preparation.slice_shape)}"
    if preparation.neighbours:
        grid += ", each seen with its two neighbours"
    scales = [
        f"CT, clipped to {window.low:.0f}..{window.high:.0f} HU"
        if window
        else "MR, standardised scan by scan"
        for window in preparation.ct_windows
    ]
    if len(set(scales)) > 1:
        scales = [f"{channel} as {scale}" for channel, scale in zip(job.channels, scales, strict=True)]
    single = [job.classes[index - 1] for index in plan.single_piece_classes]
    cut = ", ".join(label.name for label in single if not label.keep_all_pieces)
    ablation = f", without {', '.join(plan.without)}" if plan.without else ""
    partner = ""
    if plan.transformer:
        partner = f" and a Swin-Unet of {plan.transformer.widths[0]} to {plan.transformer.widths[-1]}"
    return (
        f"{method_spec(plan.method).title} ({plan.recipe} recipe{ablation}) for {length} on {device}.",
        f"{len(cohort.labelled)} annotated and {len(cohort.cases) - len(cohort.labelled)} unlabelled scans.",
        f"{'2-D slices' if plan.dimensions == 2 else '3-D'}, {grid}.",
        f"Intensities: {'; '.join(dict.fromkeys(scales))}.",
        f"A {_NETWORK_NAMES[plan.network.kind]} of {widths[0]} to {widths[-1]} channels{partner}, "
        f"on batches of {plan.batch} patches of {_by(plan.patch)}.",
        "Mirrors left and right, as the structures belong to neither side."
        if plan.augmentation.mirror
        else "Never mirrors left and right.",
        f"Keeps the largest piece of {cut}: each annotation shows one."
        if cut
        else "Keeps every predicted piece.",
    )


def _by(sizes: Sequence[float]) -> str:
    return " x ".join(f"{size:.3g}" for size in sizes)
