import pytest
import torch
from evidential_seg.engine.batch import Batch
from evidential_seg.engine.methods import build_method
from evidential_seg.specs.methods import METHODS
from torch.distributions import Dirichlet, kl_divergence

from tests.engine.scenes import cohort, job_in, plan_for
from tests.engine.test_evidence import dempster_long_form

THICK = (1.0, 1.0, 8.0)


def method_for(folder, recipe, spacing=(1.0, 1.0, 1.0), classes=3):
    plan = plan_for(job_in(folder, cohort(spacing=spacing), recipe=recipe, steps=10))
    return build_method(plan.model_copy(update={"batch": 2, "unlabelled_batch": 1}), 1, classes)


def scores_and_batch(labels, uncovered=None):
    torch.manual_seed(0)
    labels = torch.tensor(labels).float()[:, None]
    scores = (2 * torch.randn(2, 3, 3, labels.shape[-1])).requires_grad_()
    return scores, Batch(torch.empty(2, 0), labels, torch.zeros(2, 0) if uncovered is None else uncovered)


@pytest.mark.parametrize(("spacing", "classes", "millions"), [((1.0, 1.0, 1.0), 2, 13.6), (THICK, 4, 3.1)])
def test_paper_networks_have_the_published_size(tmp_path, spacing, classes, millions):
    method = method_for(tmp_path, "paper", spacing, classes)
    assert sum(p.numel() for p in method.parameters()) / 1e6 == pytest.approx(millions, abs=0.06)
    images = torch.randn(2, 1, *[32] * method.plan.dimensions)
    assert method(images).shape == (2, 3, classes, images[0].numel())


def test_paper_loss_is_equation_21_written_out(tmp_path):
    method = method_for(tmp_path, "paper")
    scores, batch = scores_and_batch([[0, 1, 2, 1] * 500, [-1] * 2000])
    weights = method.step_weights(100, 0.0)
    total = sum(method.losses(scores, batch, {k: torch.tensor(v) for k, v in weights.items()}).values())

    alpha = scores.detach().double().exp().log1p().permute(1, 0, 3, 2) + 1  # branch, batch, voxel, class
    strength = alpha.sum(-1, keepdim=True)
    p, w, y = alpha / strength, 1 - 3 / strength, torch.eye(3)[batch.labels[0, 0].long()]
    ece = (y * (strength[0, 0].digamma() - alpha[0, 0].digamma())).sum(-1).mean()
    kl = kl_divergence(Dirichlet(y + (1 - y) * alpha[0, 0]), Dirichlet(torch.ones(3).double())).mean()
    epb = (1 - 2 * (p[1, 0] * y).sum(0) / (p[1, 0] + y).sum(0)).mean()
    bucs = ((w[0] + w[1]) * (p[0] - p[1]) ** 2).mean()
    pairs = zip(*((alpha[branch] - 1).reshape(-1, 3).tolist() for branch in (0, 1)), strict=True)
    fused = torch.tensor([dempster_long_form(*pair)[0] for pair in pairs]) + 1
    efb = ((fused / fused.sum(-1, keepdim=True) - p[2].reshape(-1, 3)) ** 2).sum(-1).mean()
    ramp = 0.1 * torch.tensor(-5 * 0.9**2).exp()
    assert total.item() == pytest.approx((ece + 0.5 * kl + epb + ramp * (bucs + efb)).item(), abs=1e-3)

    unramped = method.losses(scores, batch, {"kl": torch.tensor(1.0), "consistency": torch.tensor(1.0)})
    assert unramped["cross supervision"].item() == pytest.approx(bucs.item(), rel=1e-4)
    assert unramped["evidence fusion"].item() == pytest.approx(efb.item(), rel=1e-4)


@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_unknown_voxels_are_taught_only_by_consistency(tmp_path, recipe):
    method = method_for(tmp_path, recipe)
    scores, batch = scores_and_batch([[0, 1, 2, -1], [-1] * 4])
    for consistency in (0.0, 1.0):
        weights = dict.fromkeys(method.step_weights(0, 0.0), torch.tensor(1.0))
        losses = method.losses(scores, batch, weights | {"consistency": torch.tensor(consistency)})
        (gradient,) = torch.autograd.grad(sum(losses.values()), scores)
        by_voxel = gradient.abs().sum(2)
        assert (by_voxel[0, :2, :3] > 0).all()
        assert (by_voxel[0, :, 3] > 0).tolist() == [consistency > 0] * 3


@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_old_background_does_not_count_against_a_newer_class(tmp_path, recipe):
    method = method_for(tmp_path, recipe)
    weights = {"kl": torch.tensor(1.0), "consistency": torch.tensor(0.0), "least share": torch.tensor(0.0)}
    for uncovered, pushed_down in ((None, True), (torch.tensor([[0.0, 0, 1]] * 2), False)):
        scores, batch = scores_and_batch([[0, 0, 0, 1]] * 2, uncovered)
        (gradient,) = torch.autograd.grad(method.losses(scores, batch, weights)["conservative"], scores)
        assert bool((gradient[0, 0, 2, :3] > 0).any()) is pushed_down


def test_maps_are_the_declared_ones_and_conflict_shows_what_fused_uncertainty_hides(tmp_path):
    method = method_for(tmp_path, "auto")
    agree, disagree, ignorant = [[9, -9, -9]] * 3, [[9, -9, -9], [-9, 9, -9], [3, 3, -9]], [[-9, -9, -9]] * 3
    maps = method.maps(torch.tensor([agree, disagree, ignorant]).float().permute(1, 2, 0))
    assert list(maps) == [output.name for output in METHODS["etc"].maps]
    assert maps["conflict"][0].tolist() == pytest.approx([0, 1, 0], abs=0.01)
    assert maps["fused_uncertainty"][0].tolist() == pytest.approx([0, 0, 1], abs=0.01)
    assert maps["uncertainty"][0].tolist() == pytest.approx([0.017, 1, 1], abs=0.01)


@pytest.mark.parametrize(("cautious", "label"), [(True, 0), (False, 1)])
def test_cautious_pseudo_labels_need_the_conservative_branch(tmp_path, cautious, label):
    method = method_for(tmp_path, "auto")
    scores = torch.tensor([[2.0, 1, -9], [-2, 5, -9], [0, 3, -9]])[..., None]
    assert method.pseudo_label_scores(scores, cautious).argmax(0).item() == label
