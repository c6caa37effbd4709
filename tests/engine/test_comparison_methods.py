"""What defines each method, against values worked out by hand. The consistency weight is 0.1."""

import itertools
from contextlib import nullcontext
from math import exp, log

import pytest
import torch
from evidential_seg.engine.batch import Batch
from evidential_seg.engine.objective import Objective
from pytest import approx

from tests.engine.steps import small_method, step_on, two_classes

ONE_VOXEL = [[1], [-1]]


def consistency(method, step):
    return method.step_losses(step)["consistency"].item()


def test_supervised_is_half_of_cross_entropy_plus_dice_on_known_voxels(tmp_path):
    method = small_method(tmp_path, "supervised", unlabelled=0)
    losses = method.step_losses(step_on([[1, 0, -1]], two_classes([[[0.8, 0.4, 0.9]]])))
    cross_entropy = -(log(0.8) + log(0.6)) / 2
    dice = 1 - ((2 * 0.6 + 1) / (0.8 + 1 + 1) + (2 * 0.8 + 1) / (1.2 + 1 + 1)) / 2
    assert losses == {"supervised": approx((cross_entropy + dice) / 2)}


def test_a_small_class_weighs_as_if_it_had_the_least_share(tmp_path):
    method = small_method(tmp_path, "supervised", unlabelled=0)
    labels, scores = [[1, 0, 0, 0]], two_classes([[[0.8, 0.4, 0.4, 0.4]]])
    plain, weighed = (
        method.step_losses(step_on(labels, scores, least_share=share))["supervised"].item()
        for share in (0, 0.5)
    )
    # One voxel of four counts twice, in half of the loss.
    assert weighed - plain == approx(-log(0.8) / 4 / 2, rel=1e-4)


def test_old_background_does_not_count_against_a_newer_class(tmp_path):
    method = small_method(tmp_path, "supervised", unlabelled=0)
    step = step_on([[0]], two_classes([[[0.9]]]), uncovered=torch.tensor([[0.0, 1]]))
    assert method.step_losses(step)["supervised"].item() == approx(0, abs=1e-6)


def test_mean_teacher_pulls_towards_the_teacher_on_noisy_unlabelled_patches(tmp_path):
    method, seen = small_method(tmp_path, "mean-teacher", recipe="paper"), []

    def teacher(images):
        seen.append(images)
        return two_classes([[[0.9]]])

    step = step_on(ONE_VOXEL, two_classes([[[0.1]], [[0.6]]]), teacher, ramp=0.5)
    assert consistency(method, step) == approx(0.1 * 0.5 * 0.3**2)
    assert len(seen[0]) == 1 and 0 < seen[0].abs().max() <= 0.2
    assert 1 - 1 / method.plan.optimiser.average_steps == 0.99
    assert [method.loss_weights(0, part)["ramp"] for part in (0, 0.5, 1)] == approx([exp(-5), exp(-1.25), 1])


def test_ua_mt_leaves_out_voxels_on_which_the_passes_disagree(tmp_path):
    method = small_method(tmp_path, "ua-mt")
    scores = two_classes([[[0.5, 0.5]], [[0.6, 0.5]]])

    def loss(ramp):
        # Each pass is sure of the second voxel. Their mean, 0.7, has 0.88 of the greatest entropy.
        passes = itertools.cycle([two_classes([[[0.9, second]]]) for second in (0.9, 0.5)])
        return consistency(method, step_on([[1, 1], [-1, -1]], scores, lambda _: next(passes), ramp=ramp))

    assert loss(0.2) == approx(0.1 * 0.2 * 0.3**2)
    assert loss(1.0) == approx(0.1 * (0.3**2 + 0.4**2) / 2)


def test_the_teacher_has_dropout_in_a_step_and_none_in_prediction(tmp_path):
    method, images = small_method(tmp_path, "ua-mt").eval(), torch.randn(2, 1, 16, 16)
    method.step_losses = lambda step: [step.teacher(images) for _ in range(2)]
    first, second = Objective(method, method, nullcontext)(Batch(images, None, None), {})
    assert not first.equal(second) and not first.requires_grad
    assert method(images).equal(method(images))


def test_cps_is_cross_entropy_on_the_other_networks_mask(tmp_path):
    step = step_on(ONE_VOXEL, two_classes([[[0.5], [0.5]], [[0.8], [0.3]]]))
    assert consistency(small_method(tmp_path, "cps"), step) == approx(-0.1 * (log(0.2) + log(0.3)))


def test_cross_teaching_is_dice_on_the_other_networks_mask(tmp_path):
    step = step_on(ONE_VOXEL, two_classes([[[0.5], [0.5]], [[0.8], [0.3]]]))
    cnn, transformer = 1 - (1.4 / 2.2 + 1 / 1.8) / 2, 1 - (1 / 1.7 + 1.6 / 2.3) / 2
    assert consistency(small_method(tmp_path, "cross-teaching"), step) == approx(0.1 * (cnn + transformer))


def test_ict_wants_the_mix_of_the_teachers_outputs_for_the_mix_of_the_images(tmp_path):
    method = small_method(tmp_path, "ict", unlabelled=2)
    expected = (0.5, 1 / (4 * 1.4))  # Of Beta(0.2, 0.2).
    assert (method.shares.mean(), method.shares.var()) == approx(expected, abs=1e-3)
    method.shares.fill_(0.25)

    def squaring(images):
        return two_classes(images.flatten(2) ** 2)

    images = torch.tensor([0.5, 0.2, 0.6]).view(3, 1, 1, 1)
    step = step_on([[1], [-1], [-1]], squaring, squaring, images)
    # The student sees 0.3 and 0.5. The teacher's 0.04 and 0.36 mix to 0.12 and 0.28.
    assert consistency(method, step) == approx(0.1 * 0.03**2, rel=1e-4)


def test_urpc_trusts_a_scale_less_where_it_strays_from_the_mean(tmp_path):
    step = step_on([[1, 1], [-1, -1]], two_classes([[[0.5, 0.5]] * 2, [[0.8, 0.7], [0.2, 0.7]]]))
    # At the first voxel both scales lie ln 1.25 from their mean, and are trusted 0.8.
    expected = 0.8 * 0.3**2 / (0.8 + 1) + log(1.25) / 2
    assert consistency(small_method(tmp_path, "urpc"), step) == approx(0.1 * expected)


def test_mc_net_plus_pulls_each_decoder_to_the_others_sharpened_outputs(tmp_path):
    step = step_on(ONE_VOXEL, two_classes([[[2 / 3], [0.5], [1 / 3]]] * 2))
    high, low = 1024 / 1025, 1 / 1025
    pairs = [(2 / 3, 0.5), (2 / 3, low), (0.5, high), (0.5, low), (1 / 3, high), (1 / 3, 0.5)]
    expected = sum((own - sharpened) ** 2 for own, sharpened in pairs)
    assert consistency(small_method(tmp_path, "mc-net-plus"), step) == approx(0.1 * expected)


@pytest.mark.parametrize(
    ("name", "outputs"), [("cps", 2), ("cross-teaching", 2), ("urpc", 3), ("mc-net-plus", 3)]
)
def test_further_outputs_differ_and_cost_nothing_in_prediction(tmp_path, name, outputs):
    method, images = small_method(tmp_path, name), torch.randn(2, 1, 16, 16)
    assert len(method(images).unique(dim=1)[0]) == outputs
    assert method.eval()(images).shape == (2, 1, 2, 256)
