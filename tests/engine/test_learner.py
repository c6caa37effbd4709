from contextlib import nullcontext
from itertools import product

import pytest
import torch
from evidential_seg.engine.augmentation import augment
from evidential_seg.engine.batch import Crops
from evidential_seg.engine.device import choose_device
from evidential_seg.engine.learner import Learner
from evidential_seg.engine.methods import build_method
from evidential_seg.engine.objective import Objective
from torch._subclasses import FakeTensorMode

from tests.engine.scenes import on_each_device
from tests.engine.steps import SOFTMAX_METHODS, THICK, small_step


@pytest.mark.parametrize(
    ("name", "recipe", "spacing"),
    [
        *product(["etc"], ["auto", "paper"], [(1, 1, 1), THICK]),
        *product(SOFTMAX_METHODS, ["auto"], [THICK]),
    ],
)
def test_a_step_stays_on_its_device_and_never_reads_a_value(tmp_path, monkeypatch, name, recipe, spacing):
    """Fake tensors have no values, and refuse to mix devices."""
    plan, crops = small_step(tmp_path, recipe, spacing, name)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # it knows no meta device
    with FakeTensorMode():
        method = build_method(plan, 1, 3)
        state = dict(method.named_parameters()) | dict(method.named_buffers())
        for key, value in state.items():
            owner, _, leaf = key.rpartition(".")
            moved = torch.empty_like(value, device="meta")
            setattr(
                method.get_submodule(owner), leaf, torch.nn.Parameter(moved) if value.requires_grad else moved
            )
        batch = augment(
            Crops(*(torch.empty(part.shape, dtype=part.dtype, device="meta") for part in crops)), plan
        )
        weights = dict.fromkeys(method.step_weights(0, 0.0), torch.ones((), device="meta"))
        losses = Objective(method, method, nullcontext)(batch, weights)
    assert [loss.device.type for loss in losses.values()] == ["meta"] * len(losses)


@on_each_device
@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_a_restored_learner_takes_the_same_next_step(tmp_path, recipe, device):
    plan, crops = small_step(tmp_path, recipe, (1, 1, 8))
    first, second = (Learner(build_method(plan, 1, 3), choose_device(device)) for _ in range(2))
    first.step(crops, 0, 0.2)
    second.restore({name: value.cpu().contiguous().clone() for name, value in first.state().items()})
    for learner in (first, second):
        torch.manual_seed(0)
        learner.step(crops, 1, 0.3)
    tolerance = 0 if device == "cpu" else 0.02
    torch.testing.assert_close(first.state(), second.state(), atol=tolerance, rtol=tolerance)
