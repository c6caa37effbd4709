"""Tiny scans with a bright and a dark blob, which a network learns in a hundred steps."""

import time

import numpy as np
import pytest
from evidential_seg.engine.job import Case, Hooks, Labels, TrainingJob
from evidential_seg.engine.planning.cohort import survey
from evidential_seg.engine.planning.planner import make_plan
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.request import TrainRequest

on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])

CLASSES = (
    LabelClass(value=7, name="bright", colour="#ff0000"),
    LabelClass(value=9, name="dark", colour="#00ff00"),
)


def scene(seed, shape=(24, 20, 16), centres=((0.3, 0.5, 0.5), (0.72, 0.4, 0.5))):
    random = np.random.default_rng(seed)
    points = np.stack(np.meshgrid(*[(np.arange(size) + 0.5) / size for size in shape], indexing="ij"), -1)
    labels = np.zeros(shape, np.int16)
    for index, centre in enumerate(centres, start=1):
        offsets = (points - centre - random.uniform(-0.03, 0.03, 3)) / (0.17, 0.25, 0.35)
        labels[np.square(offsets).sum(-1) < 1] = index
    image = np.array([100, 200, 20])[labels] + random.normal(0, 8, shape)
    return image[None].astype(np.float32), labels


def as_case(name, image, labels=None, spacing=(1.0, 1.0, 1.0), uncovered=frozenset()):
    annotation = None if labels is None else Labels(str(hash(labels.tobytes())), lambda: labels, uncovered)
    return Case(name, name, image.shape[1:], spacing, lambda: image, annotation)


def cohort(labelled=2, unlabelled=3, spacing=(1.0, 1.0, 1.0), **options):
    scenes = [scene(seed, **options) for seed in range(labelled + unlabelled)]
    return [
        as_case(f"case{seed}", image, labels if seed < labelled else None, spacing)
        for seed, (image, labels) in enumerate(scenes)
    ]


def job_in(folder, cases, classes=CLASSES, previous_model=None, **request):
    return TrainingJob(
        TrainRequest(**{"device": "cpu"} | request),
        cases,
        classes,
        ("image",),
        folder / "cache",
        folder / "plan.json",
        folder / "checkpoint.safetensors",
        folder / "model.safetensors",
        time.time(),
        previous_model,
    )


def plan_for(job, speed=1.0, free_bytes=16e9):
    return make_plan(job.request, survey(job, Hooks()), len(job.classes) + 1, Resources(speed, free_bytes))


def follow(job, plan):
    job.plan_path.write_text(plan.model_dump_json())


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())
