import numpy as np
import pytest
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.planning.cohort import survey
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.surroundings import assume_background
from evidential_seg.engine.trainer import train

from tests.engine.scenes import as_case, dice, job_in, scene


def strokes(truth, slices):
    """A line across each structure on some slices along the last axis, and no background."""
    drawn = np.full_like(truth, -1)
    line = np.s_[:, truth.shape[1] * 45 // 100, slices]
    drawn[line] = np.where(truth[line] > 0, truth[line], -1)
    return drawn


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_background_is_assumed_around_the_structures_on_painted_slices_only(order):
    image, truth = scene(0, shape=(64, 36, 16))
    drawn = np.full_like(truth, -1)
    drawn[..., 8] = np.where(truth[..., 8] > 0, truth[..., 8], -1)
    drawn[:, :14], drawn[:, 19:] = -1, -1
    turned = assume_background(image[0].transpose(order)[None], drawn.transpose(order), (1, 1, 1), classes=2)
    assumed = turned.transpose(np.argsort(order))
    assert (assumed[drawn > 0] == drawn[drawn > 0]).all()
    assert (np.delete(assumed, 8, axis=2) == -1).all()
    assert not truth[assumed == 0].any()
    assert (assumed[..., 8][truth[..., 8] == 0] == 0).mean() > 0.7


def test_an_unpainted_twin_stays_mostly_unknown():
    image, truth = scene(0, shape=(32, 36, 16))
    image, truth = np.tile(image, (1, 2, 1, 1)), np.tile(truth, (2, 1, 1))
    drawn = np.full_like(truth, -1)
    drawn[:32, :, 8] = np.where(truth[:32, :, 8] > 0, truth[:32, :, 8], -1)
    twin = assume_background(image, drawn, (1, 1, 1), classes=2)[32:, :, 8][truth[32:, :, 8] > 0]
    assert (twin == -1).mean() > 0.9


def test_with_background_strokes_a_slice_that_lacks_a_class_is_left_alone():
    image, truth = scene(0, shape=(32, 36, 16))
    drawn = np.full_like(truth, -1)
    drawn[..., 8] = np.where(truth[..., 8] > 0, truth[..., 8], -1)
    drawn[..., 4] = np.where(truth[..., 4] == 1, 1, -1)
    drawn[:20, 1, 8] = 0
    assumed = assume_background(image, drawn, (1, 1, 1), classes=2)
    assert np.array_equal(assumed[..., 4], drawn[..., 4])
    assert (assumed[..., 8][truth[..., 8] == 0] == 0).mean() > 0.5


@pytest.mark.parametrize("finished", [False, True])
def test_nothing_is_assumed_once_a_slice_is_finished(tmp_path, finished):
    image, truth = scene(0)
    drawn = strokes(truth, [8])
    drawn[:, 1, 8] = 0
    if finished:
        drawn[..., 6] = truth[..., 6]
    ((_, labels),) = survey(job_in(tmp_path, [as_case("a", image, drawn)]), Hooks()).labelled
    assert np.array_equal(labels.load(), drawn) == finished


def test_strokes_without_background_are_learnt(tmp_path):
    shape, spacing, events = (48, 32, 6), (1, 1, 8), []
    scenes = [scene(seed, shape) for seed in range(2)]
    cases = [
        as_case(str(n), image, strokes(truth, [1, 3]), spacing) for n, (image, truth) in enumerate(scenes)
    ]
    job = job_in(tmp_path, cases, steps=150)
    train(job, Hooks(events.append))
    image, truth = scene(9, shape)
    mask = Predictor.load(job.model_path, "cpu").predict(image, spacing).mask
    assert min(dice(mask == index, truth == index) for index in (1, 2)) > 0.7
    assert any("counts as background" in event.text for event in events if event.kind == "notice")
