"""Run as a module, this file is one of two ranks."""

import itertools
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from evidential_seg.engine import clock, ranks
from evidential_seg.engine.batch import Batch
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.joined_step import across_ranks
from evidential_seg.engine.learner import Learner
from evidential_seg.engine.methods import build_method
from evidential_seg.engine.objective import Objective
from evidential_seg.engine.trainer import train
from evidential_seg.jobs.command import Launch
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.model import read_model_metadata

from tests.engine.scenes import cohort, job_in, plan_for

ROOT = Path(__file__).parents[2]
# These two pair the patches within a rank's batch, so a joined batch would give them other pairs.
RECIPES = [("etc", "paper"), *((name, "auto") for name in METHODS if name not in ("ict", "dcl"))]


@mock.patch("torch.randn_like", torch.zeros_like)
def gradients(folder, name, recipe, rows):
    """Of a step on some rows of one batch, whose first two are labelled and differ in how much is known."""
    plan = plan_for(
        job_in(folder, cohort(shape=(32, 32, 4), spacing=(1, 1, 8)), method=name, recipe=recipe, steps=10)
    )
    plan = plan.changed(batch=len(rows), unlabelled_batch=len(rows) // 2)
    plan = plan.changed(patch=(32, 32)) if recipe == "paper" else plan
    torch.manual_seed(0)
    images = torch.randn(4, 3 if plan.preparation.neighbours else 1, *plan.patch)
    images += torch.arange(4.0).view(4, 1, 1, 1)
    labels = torch.randint(3, (4, 1, images[0, 0].numel())).float()
    labels[1, :, 100:] = labels[3] = UNKNOWN
    method, average = (build_method(plan, 1, 3) for _ in range(2))
    for module in (*method.modules(), *average.modules()):
        if isinstance(module, torch.nn.modules.dropout._DropoutNd):
            module.p = 0
    objective = across_ranks(Objective(method, average.eval(), nullcontext))
    weights = dict.fromkeys(method.step_weights(0, 0.0), torch.ones(()))
    sum(objective(Batch(images[rows], labels[rows], torch.zeros(len(rows), 0)), weights).values()).backward()
    statistics = [value for value in method.buffers() if value.is_floating_point()]
    gradient = torch.cat([value.grad.ravel() for value in method.parameters()])
    return gradient, torch.cat([torch.ones(1), *(value.ravel() for value in statistics)])


def trained(job, **hooks):
    """What this rank did: its steps' fractions and crops, its last weights and its events."""
    seen, events, step = {"fractions": [], "crops": []}, [], Learner.step

    def watched(learner, crops, number, fraction):
        step(learner, crops, number, fraction)
        seen["fractions"].append(fraction)
        seen["crops"].append(crops.images.float().sum().item())
        seen["weights"] = learner.state()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "step", watched)
        finished = train(job, Hooks(emit=events.append, **hooks))
    ranks.wait_for_all()
    return seen | {"finished": finished, "events": {event.kind for event in events}}


def be_a_rank(folder, rank):
    ranks.join(folder / "meeting", rank, 2)
    results = {each: gradients(folder, *each, rows=[rank, rank + 2]) for each in RECIPES}

    job = job_in(folder / "timed", cohort(), minutes=60)
    asked = itertools.count()
    results["stopped"] = trained(job, should_stop=lambda: rank == 1 and next(asked) > 2)
    results["saved"] = read_model_metadata(job.model_path).steps
    # The leader's hour flies by, while the other's has barely begun.
    hurried = SimpleNamespace(time=time.time, monotonic=itertools.count(step=120).__next__)
    with mock.patch.object(clock, "time", time if rank else hurried):
        results["resumed"] = trained(job)
    torch.save(results, folder / f"{rank}.pt")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ranks")


@pytest.fixture(scope="module")
def results(folder):
    environment = Launch(gpus=2, nodes=1).environment(os.environ | {"OMP_NUM_THREADS": "1"})
    command = [sys.executable, "-m", "tests.engine.test_ranks", folder]
    processes = [subprocess.Popen([*command, rank], env=environment, cwd=ROOT) for rank in "01"]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return [torch.load(folder / f"{rank}.pt") for rank in "01"]


@pytest.mark.parametrize(("name", "recipe"), RECIPES)
def test_two_ranks_get_the_gradients_of_the_joined_batch(results, tmp_path, name, recipe):
    joined, statistics = gradients(tmp_path, name, recipe, rows=[0, 1, 2, 3])
    for result in results:
        gradient, running = result[name, recipe]
        assert (gradient - joined).norm() < 1e-3 * joined.norm()
        torch.testing.assert_close(running, statistics, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("part", "finished"), [("stopped", False), ("resumed", True)])
def test_ranks_keep_in_step_on_different_patches(results, part, finished):
    leader, other = (result[part] for result in results)
    assert leader["finished"] == other["finished"] == finished
    assert leader["fractions"] == other["fractions"] and leader["crops"] != other["crops"]
    torch.testing.assert_close(leader["weights"], other["weights"], atol=0, rtol=0)


def test_the_leader_alone_writes_and_counts_every_step(results, folder):
    leader, other = results
    assert {"planned", "model_saved"} <= leader["resumed"]["events"] - other["resumed"]["events"]
    assert leader["saved"] == len(other["stopped"]["fractions"])
    steps = read_model_metadata(folder / "timed" / "model.safetensors").steps
    assert steps == leader["saved"] + len(other["resumed"]["fractions"])


if __name__ == "__main__":
    be_a_rank(Path(sys.argv[1]), int(sys.argv[2]))
