import shutil

import numpy as np
import pytest
from evidential_seg.project.annotations import Origin
from evidential_seg.volumes.volume import Volume


def boxes(bean, pearl=4):
    """Of 16 voxels for each unit of length."""
    mask = np.zeros((28, 24, 16), np.int16)
    mask[:bean, :4, :4], mask[:pearl, 8:12, :4] = 1, 2
    return mask


def save(project, name, mask, status="complete", kind="corrected", model="m"):
    case = project.cases.get(name)
    origin, last = Origin(kind=kind, model_id=model), project.annotations.latest_number(case)
    project.annotations.save(case, Volume(mask, case.grid), status, based_on=last, origin=origin)


def add_run(project, number):
    folder = project.runs.get(number).folder
    folder.mkdir(parents=True)
    project.runs.get(number).model_path.touch()


@pytest.fixture
def predicted(project, store_prediction):
    add_run(project, 1)
    for name in ("synthetic_01", "synthetic_03", "synthetic_04"):
        store_prediction(project, name, boxes(12))
    yield project
    shutil.rmtree(project.runs.folder)


def test_a_correction_scores_the_prediction_that_it_began_from(predicted, store_prediction):
    predicted.regions.define("both", ["bean", 2])
    save(predicted, "synthetic_03", boxes(12), "draft")
    add_run(predicted, 2)
    for name in ("synthetic_03", "synthetic_04"):
        store_prediction(predicted, name, boxes(6), model="later")
    save(predicted, "synthetic_03", boxes(8))
    save(predicted, "synthetic_04", boxes(8), kind="imported", model=None)
    save(predicted, "synthetic_01", boxes(8))  # The model had learnt this one.
    first, second = predicted.trend().rounds
    assert (first.run, first.corrected, second.run, second.corrected) == (1, 1, 2, 1)
    bean, pearl, both = first.classes.values()
    assert (bean.dice, bean.volume_bias, bean.cases) == pytest.approx((16 / 20, 0.5, 1))
    assert (pearl.dice, pearl.cases, pearl.unchanged) == (None, 0, 1)
    assert both.dice == pytest.approx(24 / 28)
    assert second.classes["bean"].volume_bias == pytest.approx(-0.25)

    save(predicted, "synthetic_03", boxes(4))
    assert predicted.trend().rounds[0].classes["bean"].dice == pytest.approx(8 / 16)


def test_accepted_and_unchanged_predictions_are_never_a_dice_of_one(predicted):
    save(predicted, "synthetic_03", boxes(12), kind="accepted")
    save(predicted, "synthetic_04", boxes(12))
    (only,) = predicted.trend().rounds
    assert (only.accepted, only.corrected, only.classes) == (2, 0, {})


def test_partial_work_counts_on_finished_slices_and_only_before_it_was_learnt(project, store_prediction):
    mask = np.full((28, 24, 16), -1, np.int16)
    mask[..., 0], mask[20:, 20:, 9] = boxes(6)[..., 0], 1
    save(project, "synthetic_04", mask, "partial", "painted", None)
    add_run(project, 1)
    for name in ("synthetic_03", "synthetic_04"):
        store_prediction(project, name, boxes(12))
    save(project, "synthetic_03", mask, "partial")
    save(project, "synthetic_04", boxes(2))
    (only,) = project.trend().rounds
    assert (only.corrected, only.partial, only.trained_on) == (1, 1, 1)
    assert only.classes["bean"].dice == pytest.approx(12 / 18)
    shutil.rmtree(project.runs.folder)
