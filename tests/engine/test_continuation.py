import pytest
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.methods import build_method
from evidential_seg.engine.model_file import save_model
from evidential_seg.engine.planning.cohort import survey
from evidential_seg.engine.planning.continuation import plan_run
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.model import ModelMetadata

from tests.engine.scenes import CLASSES, cohort, job_in, plan_for

CASES = cohort(1, 1, shape=(120, 100, 80))


def round_after(folder, minutes, classes=CLASSES, steps=5000, speed=1, **request):
    """The plans of a ten-minute run, and of the next run with and without its model."""
    first = job_in(folder, CASES, minutes=10)
    plan = plan_for(first, speed)
    counts = {"steps": steps, "labelled_cases": 1, "unlabelled_cases": 1}
    metadata = ModelMetadata(id="a", plan=plan, classes=classes, channels=first.channels, **counts)
    save_model(first.model_path, build_method(plan, 1, len(classes) + 1), metadata)
    second = job_in(folder, CASES, previous_model=first.model_path, minutes=minutes, **request)
    return plan, plan_run(second, survey(second, Hooks()), Resources(speed, 16e9)), plan_for(second, speed)


@pytest.mark.parametrize("speed", [1, 0.1])
def test_a_short_round_keeps_the_resolution_and_uses_unlabelled_scans_at_once(tmp_path, speed):
    first, second, alone = round_after(tmp_path, minutes=3, speed=speed)
    assert second.preparation == first.preparation != alone.preparation
    assert second.network == first.network
    assert second.pseudo_labels.start < 0.1 < alone.pseudo_labels.start


def test_a_new_class_is_learnt_before_unlabelled_scans_are_labelled(tmp_path):
    renumbered = (CLASSES[0], CLASSES[1].model_copy(update={"value": 50}))
    first, second, alone = round_after(tmp_path, minutes=3, classes=renumbered)
    assert second.preparation == first.preparation
    assert second.pseudo_labels.start == alone.pseudo_labels.start


@pytest.mark.parametrize(
    "options",
    [
        {"minutes": 40},
        {"minutes": 3, "from_scratch": True},
        {"minutes": 3, "steps": 9},
        {"minutes": 3, "method": "cps"},
    ],
)
def test_a_model_that_is_coarser_unwanted_untrained_or_foreign_changes_nothing(tmp_path, options):
    _, second, alone = round_after(tmp_path, **options)
    assert second == alone
