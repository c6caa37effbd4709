"""Scores by class or region, for one case and over many."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np

from evidential_seg.review.metrics import Score, score
from evidential_seg.specs.base import Spec

Regions = Mapping[str, Sequence[int]]
"""The label values that make up each named region."""


class MeanScore(Spec):
    dice: float
    jaccard: float
    asd: float
    hd95: float
    cases: int
    """Those in which the prediction or the truth holds the region."""
    one_empty: int
    """Those in which just one of them does. They count, with the worst score there is."""


def score_case(
    prediction: np.ndarray, truth: np.ndarray, spacing: Sequence[float], regions: Regions | None = None
) -> dict[str, Score]:
    """Takes label values. Without `regions`, each value is one. A region in neither mask is left out."""
    if regions is None:
        values = np.union1d(prediction[prediction != 0], truth[truth != 0])
        regions = {str(int(value)): (value,) for value in values}
    scores = {
        name: score(_within(prediction, values), _within(truth, values), spacing)
        for name, values in regions.items()
    }
    return {name: each for name, each in scores.items() if each is not None}


def mean_score(scores: Iterable[Score | MeanScore]) -> MeanScore:
    scores = list(scores)
    means = {
        name: fmean(getattr(each, name) for each in scores) for name in ("dice", "jaccard", "asd", "hd95")
    }
    return MeanScore(**means, cases=len(scores), one_empty=sum(each.one_empty for each in scores))


def _within(labels: np.ndarray, values: Sequence[int]) -> np.ndarray:
    return np.logical_or.reduce([labels == value for value in values])
