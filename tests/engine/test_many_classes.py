import numpy as np
import pytest
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.specs.classes import LabelClass

from tests.engine.scenes import as_case, dice, job_in

CLASSES = tuple(LabelClass(value=value, name=f"organ {value}", colour="#ff0000") for value in range(1, 13))
THICK = (1.0, 1.0, 8.0)


def small_organs(seed):
    """Each has its own density, and fills a 250th of the slice."""
    random = np.random.default_rng(seed)
    labels = np.zeros((96, 96, 1), np.int16)
    for index, place in enumerate(random.permutation(16)[: len(CLASSES)], start=1):
        x, y = 8 + 24 * np.array(divmod(place, 4))
        labels[x : x + 6, y : y + 6] = index
    image = np.array([-100, *range(-700, -100, 100), *range(0, 600, 100)])[labels]
    return (image + random.normal(0, 5, labels.shape))[None].astype(np.float32), labels


@pytest.mark.parametrize("method", ["etc", "supervised"])
def test_a_dozen_small_classes_are_learnt(tmp_path, method):
    cases = [as_case(f"case{seed}", *small_organs(seed), THICK) for seed in range(3)]
    job = job_in(tmp_path, cases, CLASSES, method=method, steps=220)
    train(job)
    image, truth = small_organs(9)
    mask = Predictor.load(job.model_path, "cpu").predict(image, THICK).mask
    scores = [dice(mask == label.value, truth == label.value) for label in CLASSES]
    assert np.mean(scores) > 0.75, scores
