"""Methods and steps small enough to work out by hand."""

import torch
from evidential_seg.engine.batch import Batch
from evidential_seg.engine.methods import build_method
from evidential_seg.engine.methods.base import Step
from evidential_seg.engine.sampling import Example, Sampler
from evidential_seg.specs.methods import METHODS

from tests.engine.scenes import cohort, job_in, plan_for, scene

THICK = (1.0, 1.0, 8.0)
SOFTMAX_METHODS = [name for name in METHODS if name != "etc"]


def narrowed(plan, side=16):
    """The same kinds of network, a few channels wide, on two labelled and two unlabelled patches."""
    patch, preparation = (side,) * plan.dimensions, plan.preparation
    return plan.changed(
        network=plan.network.changed(widths=(16, 16, 32), strides=((2,) * plan.dimensions,) * 2),
        transformer=plan.transformer and plan.transformer.changed(widths=(32, 32), pixel_width=16, token=2),
        preparation=preparation.changed(slice_shape=preparation.slice_shape and patch),
        patch=patch,
        window=patch,
        window_stride=patch,
        batch=4,
        unlabelled_batch=min(plan.unlabelled_batch, 2),
    )


def small_method(folder, name, classes=2, unlabelled=1, **request):
    """For one labelled patch, and `unlabelled` others."""
    plan = narrowed(plan_for(job_in(folder, cohort(spacing=THICK), method=name, steps=10, **request)))
    return build_method(plan.changed(batch=1 + unlabelled, unlabelled_batch=unlabelled), 1, classes)


def small_step(folder, recipe, spacing, name="etc"):
    plan = plan_for(job_in(folder, cohort(spacing=spacing), recipe=recipe, method=name, steps=10))
    plan = narrowed(plan)
    image, labels = scene(0)
    image = image.repeat(3 if plan.preparation.neighbours else 1, 0)
    examples = [Example(image.astype("float16"), labels, uncovered=frozenset({2}))]
    return plan, Sampler(plan, labels.shape, 3, [0], pin=False).draw(examples, examples)


def two_classes(foreground):
    """Scores that give these (batch, output, voxel) probabilities of the second class."""
    foreground = torch.as_tensor(foreground)
    return torch.stack([1 - foreground, foreground], 2).log()


def step_on(labels, student, teacher=None, images=None, ramp=1.0, uncovered=None, least_share=0.0):
    """`student` is a function, or the scores that it gives whatever it sees."""
    labels = torch.tensor(labels).float()[:, None]
    images = torch.zeros_like(labels)[:, None] if images is None else images
    batch = Batch(images, labels, torch.zeros(len(labels), 0) if uncovered is None else uncovered)
    return Step(
        batch,
        {"ramp": torch.tensor(ramp), "least share": torch.tensor(least_share)},
        student if callable(student) else lambda _: student,
        teacher,
    )
