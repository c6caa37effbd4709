"""The algebra against references that share no code with it, in float64."""

import math

import pytest
import torch
from evidential_seg.engine import evidence as ev
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.distributions import Dirichlet, kl_divergence
from torch.testing import assert_close

quickly = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@st.composite
def opinions(draw):
    """Three (class, voxel) tensors of evidence from nearly none to 20,000, and a one-hot truth."""
    classes = draw(st.integers(2, 6))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 1000)))
    evidence = (torch.rand(3, classes, 20, dtype=torch.float64, generator=generator) * 20 - 10).exp()
    truth = torch.eye(classes, dtype=torch.float64)[:, torch.randint(classes, (20,), generator=generator)]
    return *evidence, truth


def dempster_long_form(first, second):
    """Eq. 16-18 for one voxel: fused evidence, fused uncertainty and Q."""
    k = len(first)
    (b1, u1), (b2, u2) = (([e / (sum(es) + k) for e in es], k / (sum(es) + k)) for es in (first, second))
    q = sum(b1[i] * b2[j] for i in range(k) for j in range(k) if i != j)
    fused_belief = [(b1[i] * b2[i] + b1[i] * u2 + b2[i] * u1) / (1 - q) for i in range(k)]
    fused_uncertainty = u1 * u2 / (1 - q)
    return [k * b / fused_uncertainty for b in fused_belief], fused_uncertainty, q


@quickly
@given(opinions())
def test_masses_sum_to_one_and_probability_is_the_dirichlet_mean(drawn):
    evidence = drawn[0]
    assert_close(ev.belief(evidence).sum(0) + ev.vacuity(evidence)[0], torch.ones(20).double())
    assert_close(ev.probability(evidence).T, Dirichlet(evidence.T + 1).mean)


@quickly
@given(opinions())
def test_fusion_and_conflict_equal_the_long_form(drawn):
    first, second, *_ = drawn
    fused, conflict = ev.fuse(first, second), ev.conflict(first, second)
    for voxel in range(20):
        evidence, uncertainty, q = dempster_long_form(first[:, voxel].tolist(), second[:, voxel].tolist())
        assert fused[:, voxel].tolist() == pytest.approx(evidence, rel=1e-8)
        assert ev.vacuity(fused)[0, voxel].item() == pytest.approx(uncertainty, rel=1e-8)
        assert conflict[0, voxel].item() == pytest.approx(q, abs=1e-12)


@quickly
@given(opinions())
def test_fusion_commutes_associates_and_never_adds_uncertainty(drawn):
    a, b, c, _ = drawn
    assert_close(ev.fuse(a, b), ev.fuse(b, a))
    assert_close(ev.fuse(ev.fuse(a, b), c), ev.fuse(a, ev.fuse(b, c)))
    assert_close(ev.fuse(a, torch.zeros_like(a)), a)
    assert (ev.vacuity(ev.fuse(a, b)) <= torch.minimum(ev.vacuity(a), ev.vacuity(b))).all()


def test_total_conflict_fuses_to_an_even_split_in_float32():
    first, second = torch.tensor([[1e9], [0.0]]), torch.tensor([[0.0], [1e9]])
    assert ev.conflict(first, second).item() == pytest.approx(1)
    assert ev.probability(ev.fuse(first, second))[:, 0].tolist() == pytest.approx([0.5, 0.5])


@quickly
@given(opinions())
def test_kl_equals_torch_distributions(drawn):
    evidence, *_, truth = drawn
    altered = (truth + (1 - truth) * (evidence + 1)).T
    expected = kl_divergence(Dirichlet(altered), Dirichlet(torch.ones_like(altered)))
    assert_close(ev.misleading_evidence_kl(evidence, truth)[0], expected)


def test_cross_entropy_equals_the_integral_by_sampling():
    torch.manual_seed(0)
    evidence = torch.tensor([[0.0, 4.0, 30.0], [2.0, 0.5, 1.0], [9.0, 0.0, 3.0]]).double()
    truth = torch.eye(3).double()[:, [0, 0, 2]]
    sampled = -(Dirichlet(evidence.T + 1).sample((200_000,)).log() * truth.T).sum(-1).mean(0)
    assert_close(ev.expected_cross_entropy(evidence, truth)[0], sampled, atol=0.01, rtol=0)


def test_dice_by_hand_leaves_out_unknown_voxels():
    probabilities = torch.tensor([[[0.8, 0.4, 0.1], [0.2, 0.6, 0.9]]])
    truth, known = torch.tensor([[[1.0, 0, 0], [0, 1, 0]]]), torch.tensor([[[1.0, 1, 0]]])
    loss = ev.dice_loss(*(values.repeat(1, 1, 100_000) for values in (probabilities, truth, known)))
    assert loss.tolist() == pytest.approx([1 - 1.6 / 2.2, 1 - 1.2 / 1.8], abs=1e-4)


def test_consistency_losses_by_hand_teach_only_the_student():
    teacher = torch.tensor([[0.9, 0.9], [0.1, 0.1]], requires_grad=True)
    student = torch.tensor([[0.5, 0.7], [0.5, 0.3]], requires_grad=True)
    vacuity = torch.tensor([[0.25, 1.0]], requires_grad=True)
    cross, fusion = ev.cross_supervision(teacher, vacuity, student), ev.fusion_loss(teacher, student)
    assert cross.item() == pytest.approx(0.75 * 0.16 / 2)
    assert fusion.item() == pytest.approx((0.32 + 0.08) / 2)
    (cross + fusion).backward()
    assert teacher.grad is None and vacuity.grad is None and student.grad.abs().min() > 0


def test_ramps():
    assert [ev.kl_ramp(step) for step in (0, 100, 200, 900)] == [0, 0.5, 1, 1]
    assert [ev.gaussian_ramp(t) for t in (0, 0.5, 1, 30)] == pytest.approx(
        [math.exp(-5), math.exp(-1.25), 1, 1]
    )
