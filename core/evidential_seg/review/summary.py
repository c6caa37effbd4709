"""Summing up a model's scores on held-out cases, and setting two models against each other."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

import numpy as np
from scipy.special import stdtrit

from evidential_seg.review.measurements import structures
from evidential_seg.review.metrics import Score
from evidential_seg.review.scoring import MeanScore, mean_score, score_case
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.specs.wording import counted
from evidential_seg.volumes.volume import Volume

Scores = dict[str, Score | None]
"""Of one case, by label values such as "1" or "1+2+4", which outlast renaming. None: in neither mask."""


class Summary(Spec):
    overall: MeanScore
    """The mean over classes of their means over cases. Regions are no part of it."""
    means: dict[str, MeanScore]
    """By name: the classes, then the regions."""


class Difference(Spec):
    """In mean Dice over the classes, patient by patient, on the cases that both models were scored on."""

    dice: float
    low: float | None
    high: float | None
    """The 95% interval over patients, if there are at least two. It does not cover the luck of a seed."""
    cases: int
    patients: int

    def describe(self) -> str:
        spread = "no interval"
        if self.low is not None and self.high is not None:
            spread = f"95% interval {100 * self.low:+.1f} to {100 * self.high:+.1f}"
        return f"{100 * self.dice:+.1f} Dice ({spread}; {counted(self.patients, 'patient')})"


def keyed(values: Iterable[int], regions: RegionValues) -> RegionValues:
    """What to score where only the classes `values` are known."""
    known = sorted(values)
    unions = [*((value,) for value in known), *(u for u in regions.values() if set(u).issubset(known))]
    return {_key(union): union for union in unions}


def scores_of(prediction: np.ndarray, truth: Volume, wanted: RegionValues) -> Scores:
    scores = score_case(prediction, truth.array, truth.grid.spacing, wanted)
    return {key: scores.get(key) for key in wanted}


def summarise(
    cases: Mapping[str, Scores], classes: Sequence[LabelClass], regions: RegionValues
) -> Summary | None:
    """None if no class could be measured."""
    means = {}
    for name, values in structures(classes, regions).items():
        if found := [each for scores in cases.values() if (each := scores.get(_key(values)))]:
            means[name] = mean_score(found)
    by_class = [means[label.name] for label in classes if label.name in means]
    if not by_class:
        return None
    counts = {"cases": len(cases), "one_empty": sum(mean.one_empty for mean in by_class)}
    return Summary(overall=mean_score(by_class).model_copy(update=counts), means=means)


def difference(
    ours: Mapping[str, Scores], theirs: Mapping[str, Scores], patients: Iterable[Sequence[str]]
) -> Difference | None:
    """Positive if ours is better. A patient counts once, since their scans are not independent."""
    gains = {name: _gains(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()}
    by_patient = [[fmean(gains[name]) for name in cases if gains.get(name)] for cases in patients]
    means = [fmean(each) for each in by_patient if each]
    if not means:
        return None
    mean, count = fmean(means), len(means)
    margin = float(stdtrit(count - 1, 0.975)) * stdev(means) / math.sqrt(count) if count > 1 else None
    return Difference(
        dice=mean,
        low=None if margin is None else max(mean - margin, -1),
        high=None if margin is None else min(mean + margin, 1),
        cases=sum(map(len, by_patient)),
        patients=count,
    )


def _gains(ours: Scores, theirs: Scores) -> list[float]:
    """Rightly leaving out a class that the other model invents is worth a whole point."""
    pairs = [(ours[key], theirs[key]) for key in ours if key in theirs and key.isdecimal()]
    return [(a.dice if a else 1) - (b.dice if b else 1) for a, b in pairs if a or b]


def _key(values: Sequence[int]) -> str:
    return "+".join(map(str, values))
