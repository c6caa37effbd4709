import dataclasses

import numpy as np
import pytest
import torch
from evidential_seg.engine import clock, run, trainer
from evidential_seg.engine.device import choose_device
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import read_model_metadata
from safetensors.torch import load_file

from tests.engine.scenes import (
    CLASSES,
    as_case,
    cohort,
    dice,
    follow,
    job_in,
    on_each_device,
    plan_for,
    scene,
)


def events_of(job, **hooks):
    events = []
    train(job, Hooks(emit=events.append, **hooks))
    return events


def notices(events):
    return [event for event in events if event.kind == "notice"]


def held_out_dice(job, spacing=(1, 1, 1), **options):
    image, truth = scene(99, **options)
    prediction = Predictor.load(job.model_path, job.request.device).predict(image, spacing, maps=True)
    masks = [prediction.mask, *prediction.branches.values()]
    return min(dice(mask == index, truth == index) for mask in masks for index in (1, 2))


@on_each_device
@pytest.mark.parametrize(("shape", "spacing"), [((24, 20, 16), (1, 1, 1)), ((24, 6, 20), (1, 6, 1))])
def test_every_branch_learns(tmp_path, device, shape, spacing):
    job = job_in(tmp_path, cohort(shape=shape, spacing=spacing), steps=250, device=device)
    assert not notices(events_of(job))
    assert held_out_dice(job, spacing, shape=shape) > 0.8
    assert read_model_metadata(job.model_path).unlabelled_cases == 3
    assert b"case0" not in job.model_path.read_bytes()


@pytest.mark.cuda
@pytest.mark.parametrize("precision", [torch.float16, torch.float32])
def test_older_cards_learn(tmp_path, monkeypatch, precision):
    older = dataclasses.replace(choose_device("cuda"), precision=precision)
    monkeypatch.setattr(trainer, "choose_device", lambda name: older)
    job = job_in(tmp_path, cohort(), steps=250, device="cuda")
    train(job)
    assert held_out_dice(job) > 0.8


@on_each_device
@pytest.mark.parametrize("spacing", [(1, 1, 1), (1, 1, 8)])
def test_paper_recipe_lowers_its_loss(tmp_path, device, spacing):
    job = job_in(tmp_path, cohort(spacing=spacing), recipe="paper", steps=15, device=device)
    plan = plan_for(job)
    small = (48, 32, 16)[: plan.dimensions]
    preparation = plan.preparation.model_copy(update={"slice_shape": small if len(small) == 2 else None})
    sizes = {"patch": small, "window": small, "window_stride": small, "batch": 2, "unlabelled_batch": 1}
    follow(job, plan.model_copy(update=sizes | {"preparation": preparation}))
    first, *_, last = (event.losses for event in events_of(job) if event.kind == "progress")
    assert last["conservative"] < first["conservative"]
    assert Predictor.load(job.model_path, device).predict(scene(9)[0], spacing).mask.shape == (24, 20, 16)


def test_a_seed_repeats_a_run(tmp_path):
    weights = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        job = job_in(tmp_path / name, cohort(), steps=8, seed=seed)
        train(job)
        weights.append(torch.cat([value.ravel() for value in load_file(job.model_path).values()]))
    assert weights[0].equal(weights[1]) and not weights[0].equal(weights[2])


@on_each_device
def test_stop_keeps_a_model_and_resume_finishes_it(tmp_path, monkeypatch, device):
    monkeypatch.setattr(clock.Interval, "is_due", lambda interval: interval.seconds < 1)
    job, countdown = job_in(tmp_path, cohort(), steps=250, device=device), iter(range(231, -1, -1))
    assert not train(job, Hooks(should_stop=lambda: not next(countdown)))
    assert read_model_metadata(job.model_path).steps == 230
    assert train(job)
    assert read_model_metadata(job.model_path).steps == 250 and not job.checkpoint_path.exists()
    assert held_out_dice(job) > 0.8


def test_minutes_count_from_the_request(tmp_path):
    job = job_in(tmp_path, cohort(), minutes=10)
    assert train(dataclasses.replace(job, started_at=job.started_at - 600))
    assert read_model_metadata(job.model_path).steps == 1


def test_a_class_added_later_inherits_the_rest(tmp_path):
    image, labels = scene(0)
    first = job_in(
        tmp_path / "1", [as_case("a", image, (labels == 2).astype(np.int16))], CLASSES[1:], steps=5
    )
    second = job_in(tmp_path / "2", [as_case("a", image, labels)], previous_model=first.model_path, steps=1)
    train(first)
    train(second)
    assert read_model_metadata(second.model_path).parent_id == read_model_metadata(first.model_path).id
    old, new = (load_file(job.model_path)["network.classifiers.0.weight"] for job in (first, second))
    assert torch.allclose(old, new[[0, 2]], atol=0.01)


def test_bad_cases_are_named_and_the_rest_train(tmp_path):
    def unreadable():
        raise UserError("The file is cut short.", "Copy it again.")

    cases = cohort(2, 2)
    cases[0], cases[3] = (dataclasses.replace(cases[index], load=unreadable) for index in (0, 3))
    job = job_in(tmp_path, cases, steps=12)
    named = [notice for notice in notices(events_of(job)) if notice.case]
    assert [notice.case for notice in named] == ["case0", "case3"]
    assert all("cut short" in notice.text for notice in named)
    assert read_model_metadata(job.model_path).labelled_cases == 1


def test_labels_without_a_structure_are_refused(tmp_path):
    image, labels = scene(0)
    with pytest.raises(UserError, match="any structure"):
        train(job_in(tmp_path, [as_case("a", image, labels * 0)], steps=1))


def test_a_class_that_is_never_predicted_is_reported(tmp_path):
    job = job_in(tmp_path, cohort(), steps=1)
    assert any("does not predict" in notice.text for notice in notices(events_of(job)))


def test_a_nan_loss_keeps_the_last_good_model(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_SAVE_SECONDS", 0.0)
    job = job_in(tmp_path, cohort(), steps=100)
    plan = plan_for(job)
    follow(
        job, plan.model_copy(update={"optimiser": plan.optimiser.model_copy(update={"learning_rate": 1e6})})
    )
    with pytest.raises(UserError, match=r"NaN.*last good model"):
        train(job)
    assert all(value.isfinite().all() for value in load_file(job.model_path).values())


@on_each_device
def test_a_plan_too_large_for_memory_is_replaced(tmp_path, device):
    job = job_in(tmp_path, cohort(), steps=5, device=device)
    follow(job, plan_for(job).model_copy(update={"patch": (32768,) * 3}))
    assert "Memory ran out" in notices(events_of(job))[0].text
    assert read_model_metadata(job.model_path).steps == 5


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(UserError, match=r"'cuda:99'.*cpu"):
        choose_device("cuda:99")
