"""Each softmax method through the one planner, trainer and predictor."""

import dataclasses

import numpy as np
import pytest
from evidential_seg.engine.methods import CLASSES
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.limits import check_plan
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.specs.request import TrainRequest

from tests.engine.scenes import as_case, cohort, dice, follow, job_in, on_each_device, plan_for, scene
from tests.engine.steps import SOFTMAX_METHODS, THICK, narrowed

SHAPE = (16, 16, 8)
FINE = (1.0, 1.0, 1.0)


def train_narrow(job):
    follow(job, narrowed(plan_for(job)))
    train(job)
    return Predictor.load(job.model_path, job.request.device)


def test_every_declared_method_has_a_class():
    assert list(CLASSES) == list(METHODS)


@on_each_device
@pytest.mark.parametrize("name", SOFTMAX_METHODS)
def test_it_learns(tmp_path, name, device):
    steps = 100 if METHODS[name].branches else 60  # a transformer is slower to learn
    job = job_in(tmp_path, cohort(spacing=THICK, shape=SHAPE), method=name, steps=steps, device=device)
    image, truth = scene(99, SHAPE)
    prediction = train_narrow(job).predict(image, THICK, maps=True)
    spec = METHODS[name]
    assert [*prediction.branches, *prediction.maps] == [each.name for each in (*spec.branches, *spec.maps)]
    for mask in (prediction.mask, *prediction.branches.values()):
        assert min(dice(mask == index, truth == index) for index in (1, 2)) > 0.7
    assert read_model_metadata(job.model_path).unlabelled_cases == 3 * spec.uses_unlabelled


@on_each_device
@pytest.mark.parametrize("name", SOFTMAX_METHODS)
@pytest.mark.parametrize(
    ("recipe", "spacing", "labelled_only"),
    [("auto", FINE, False), ("paper", FINE, False), ("paper", THICK, False), ("auto", THICK, True)],
)
def test_it_runs_in_the_other_settings(tmp_path, name, recipe, spacing, labelled_only, device):
    """On CUDA, for long enough to be replayed as a graph."""
    request = {"recipe": recipe, "labelled_only": labelled_only, "steps": 1 if device == "cpu" else 6}
    job = job_in(tmp_path, cohort(spacing=spacing, shape=SHAPE), method=name, device=device, **request)
    predictor = train_narrow(job)
    assert predictor.metadata.plan.dimensions == (2 if spacing == THICK or METHODS[name].slices_only else 3)
    assert bool(predictor.metadata.plan.unlabelled_batch) == (
        METHODS[name].uses_unlabelled and not labelled_only
    )
    assert predictor.predict(scene(9, SHAPE)[0], spacing).mask.shape == SHAPE


def test_dcl_takes_several_channels_and_continues_with_a_further_class(tmp_path):
    image, labels = scene(0, SHAPE)
    image = np.concatenate([image, -image])
    jobs = []
    for count in (1, 2):
        cases = [as_case("a", image, labels * (labels <= count)), as_case("b", image)]
        job = job_in(tmp_path / str(count), cases, method="dcl", steps=1)
        previous = jobs[0].model_path if jobs else None
        jobs.append(
            dataclasses.replace(
                job, channels=("t1", "t2"), classes=job.classes[:count], previous_model=previous
            )
        )
        train(jobs[-1])
    first, second = (read_model_metadata(job.model_path) for job in jobs)
    assert second.parent_id == first.id


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("dcl", {"dimensions": 3}, "works on slices"),
        ("cross-teaching", {"dimensions": 3}, "works on slices"),
        ("dcl", {"without": ["efb"]}, "can leave out dca, icl"),
        ("cps", {"without": ["dca"]}, "can leave out nothing"),
    ],
)
def test_settings_that_a_method_lacks_are_refused(name, overrides, message):
    with pytest.raises(ValueError, match=message):
        TrainRequest(method=name, overrides=overrides)


@pytest.mark.parametrize(
    "change", [{"widths": (2**20, 2**21)}, {"window": 500}, {"head_width": 0}, {"token": 0}]
)
def test_a_received_plan_cannot_ask_for_an_impossible_transformer(tmp_path, change):
    plan = plan_for(job_in(tmp_path, cohort(), method="dcl"))
    check_plan(plan, 1, 2, "model")
    with pytest.raises(UserError, match="cannot be right"):
        check_plan(plan.changed(transformer=plan.transformer.changed(**change)), 1, 2, "model")
