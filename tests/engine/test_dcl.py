from math import e, log

import numpy as np
import pytest
import torch
from evidential_seg.engine.methods import build_method
from evidential_seg.engine.methods.dcl import draw_members, inter_class_contrast
from evidential_seg.specs.methods import METHODS
from pytest import approx

from tests.engine.scenes import as_case, cohort, job_in, plan_for, scene
from tests.engine.steps import small_method, step_on, two_classes


def with_threshold(method, nats):
    method.plan = method.plan.changed(dual_confidence=method.plan.dual_confidence.changed(threshold=nats))
    return method


def real_step(method):
    def student(images):
        """Centred, so that an untrained pair predicts both classes."""
        scores = method(images)
        return scores - scores.detach().mean(-1, keepdim=True)

    torch.manual_seed(0)
    return step_on([[0, 1] * 128, [-1] * 256], student, images=torch.randn(2, 3, 16, 16))


def test_the_confidence_mask_changes_the_loss(tmp_path):
    # The networks differ by 0.05, 0.45 and 0.35. The CNN doubts the third voxel, the transformer the second.
    scores = two_classes([[[0.5] * 3] * 2, [[0.95, 0.95, 0.6], [0.9, 0.5, 0.95]]])
    method = with_threshold(small_method(tmp_path, "dcl"), (0.1, 0.9))

    def loss(ramp):
        passes = iter([scores, scores[1:].repeat(2, 1, 1, 1)])
        step = step_on([[0, 1, 1], [-1] * 3], lambda _: next(passes), ramp=ramp)
        return method.step_losses(step)["consistency"].item()

    assert loss(0.0) == 0
    assert loss(0.5) == approx(2 * 0.05**2, rel=1e-4)
    assert loss(1.0) == approx(2 * (0.05**2 + 0.45**2 + 0.35**2) / 3)


def test_passes_that_are_sure_of_different_classes_are_not_confident(tmp_path):
    passes = two_classes([[[0.99, 0.99], [0.99, 0.99]], [[0.99, 0.01], [0.99, 0.99]]])
    confident = small_method(tmp_path, "dcl").both_confident(step_on([[0, 1], [-1, -1]], passes))
    assert confident.tolist() == [[[True, False]]]


def test_the_contrastive_loss_sends_gradient_to_the_head_and_both_networks(tmp_path):
    method = with_threshold(small_method(tmp_path, "dcl"), (1, 1))
    method.step_losses(real_step(method))["contrastive"].backward()
    cnn, transformer = method.network
    for part in (method.head, cnn, transformer):
        assert next(part.parameters()).grad.abs().max() > 0


def test_without_confident_pixels_the_losses_are_zero_and_the_gradient_finite(tmp_path):
    method = with_threshold(small_method(tmp_path, "dcl"), (0, 0))
    losses = method.step_losses(real_step(method))
    sum(losses.values()).backward()
    assert losses["contrastive"] == losses["consistency"] == 0
    assert all(parameter.grad.isfinite().all() for parameter in method.parameters())


def test_contrast_is_info_nce_over_the_classes_that_both_sides_hold():
    labelled = torch.tensor([[1.0, 0], [0, 1], [1, 0]])
    unlabelled = torch.tensor([[1.0, 0], [0.6, 0.8], [0, 1]])
    both, first_two = torch.tensor([True] * 3), torch.tensor([True, True, False])
    expected = -(log(e**2 / (e**2 + e**1.2)) + log(e**1.6 / (1 + e**1.6))) / 2
    assert inter_class_contrast(labelled, both, unlabelled, first_two, 0.5).item() == approx(expected)


def test_features_come_from_members_of_their_own_class(tmp_path):
    members = torch.tensor([[0.0, 1, 0, 1, 0], [0] * 5, [1, 0, 0, 0, 1]])
    drawn, present = draw_members(members, 100)
    assert present.tolist() == [True, False, True]
    assert [set(drawn[row].tolist()) for row in (0, 2)] == [{1, 3}, {0, 4}]

    method, scores = small_method(tmp_path, "dcl"), torch.randn(2, 2, 2, 3)
    members = torch.zeros(2, 2, 3)
    members[1, 0, 2] = members[0, 1, 1] = 1
    expected = method.head(torch.stack([scores[1, :, :, 2], scores[0, :, :, 1]], 1))
    features, _ = method.class_features(scores, members)
    torch.testing.assert_close(features[:, 7], expected / expected.norm(dim=-1, keepdim=True))


@pytest.mark.parametrize(
    ("without", "left"), [(["dca"], ["contrastive"]), (["icl"], ["consistency"]), (["dca", "icl"], [])]
)
def test_each_loss_can_be_left_out(tmp_path, without, left):
    method = small_method(tmp_path, "dcl", overrides={"without": without})
    losses = method.step_losses(real_step(method))
    sum(losses.values()).backward()
    assert list(losses) == ["supervised", *left]
    assert all(parameter.grad is not None for parameter in method.parameters())


def test_maps_are_the_declared_ones(tmp_path):
    maps = small_method(tmp_path, "dcl").maps(two_classes([[[0.999, 0.5, 0.999], [0.999, 0.999, 0.001]]])[0])
    assert list(maps) == [output.name for output in METHODS["dcl"].maps]
    entropy_at_a_quarter = 0.811
    expected = [[0, entropy_at_a_quarter, 1], [0, 1, 0], [0, 0, 0], [1, 0, 1]]
    torch.testing.assert_close(torch.cat(list(maps.values())), torch.tensor(expected), atol=0.02, rtol=0)


def test_paper_recipe_has_the_authors_sizes(tmp_path):
    plan = plan_for(job_in(tmp_path, cohort(), method="dcl", recipe="paper"), free_bytes=80e9)
    assert (plan.preparation.slice_shape, plan.batch, plan.optimiser.learning_rate) == ((224, 224), 24, 0.01)
    with torch.device("meta"):
        networks = build_method(plan, 1, 4).network
    millions = [sum(weight.numel() for weight in network.parameters()) / 1e6 for network in networks]
    assert millions == approx([1.81, 27.17], abs=0.02)


def test_pseudo_labels_lean_to_the_foreground_unless_that_would_flood_the_scan(tmp_path):
    method = small_method(tmp_path, "dcl", classes=3)
    clear, doubtful, structure = [0.85, 0.1, 0.05], [0.75, 0.1, 0.15], [0.1, 0.5, 0.4]

    def labels(*voxels):
        return method.pseudo_label_scores(torch.tensor([voxels] * 2).mT.log()).argmax(0).tolist()

    assert labels(clear, doubtful, structure, structure) == [0, 2, 1, 1]
    assert labels(doubtful, doubtful, structure, structure) == [0, 0, 1, 1]


def test_strays_are_dropped_only_where_the_annotations_show_compact_structures(tmp_path):
    image, compact = scene(0)
    scattered, partial = np.concatenate([compact[:, :, 4:12], compact[:, :, 4:12]], 2), compact.copy()
    scattered[:, :, 7:9], partial[:, :, np.arange(16) != 8] = 0, -1
    plans = [
        plan_for(job_in(tmp_path, [as_case("a", image, labels)], method="dcl"))
        for labels in (compact, scattered, partial)
    ]
    assert [plan.pseudo_labels.drop_strays for plan in plans] == [True, False, False]
    pure = plan_for(job_in(tmp_path, cohort(), method="dcl", overrides={"without": ["pseudo-labels"]}))
    assert pure.pseudo_labels is None
