import pytest
from evidential_seg.review.metrics import Score
from evidential_seg.review.summary import difference
from scipy import stats


def scores(**dice):
    return {
        name: {"1": None if each is None else Score(dice=each, jaccard=0, asd=0, hd95=0)}
        for name, each in dice.items()
    }


def test_a_difference_is_paired_and_counts_each_patient_once():
    ours, theirs = scores(a=0.9, b=0.7, c=0.8, d=0.6, e=0.1), scores(a=0.8, b=0.4, c=0.75, d=0.5)
    found = difference(ours, theirs, ["ab", "c", "d", "e"])
    expected = stats.ttest_1samp([0.2, 0.05, 0.1], 0).confidence_interval()
    assert (found.low, found.high, found.cases, found.patients) == pytest.approx((*expected, 4, 3))


def test_an_invented_structure_counts_against_its_model():
    found = difference(scores(a=None, b=None), scores(a=0.0, b=None), ["a", "b"])
    assert (found.dice, found.low, found.patients) == (1, None, 1)
