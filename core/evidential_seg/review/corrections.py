"""How good each model was, going by the annotations that replaced its predictions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from evidential_seg.project.annotations import Revision
from evidential_seg.project.baselines import Baseline
from evidential_seg.project.cache import recall, remember
from evidential_seg.project.cases import Case
from evidential_seg.project.store import Store
from evidential_seg.review.measurements import structures
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import UNKNOWN, RegionValues
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.tracking import Track, untracked

CAVEAT = (
    "These figures are biased both ways. The worst cases are corrected first and what you left unchanged "
    "is not scored, which makes them too low. A correction starts from the prediction, which makes them too "
    "high. Each round has other cases. For a fair figure, set patients aside for validation."
)


class ClassTrend(Spec):
    dice: float | None
    cases: int
    """Those in which the class was changed. Only they are scored."""
    unchanged: int
    volume_bias: float | None
    """Over those cases: 0.1 if the predictions were 10% too large."""


class Round(Spec):
    """What became of one run's predictions."""

    run: int
    corrected: int
    partial: int
    """Those of the corrected cases that are scored on their finished slices alone."""
    accepted: int
    trained_on: int
    """Not scored, since the model may have learnt from an earlier, partial annotation of the case."""
    classes: dict[str, ClassTrend]
    """By name: the classes, then the regions."""


class Trend(Spec):
    rounds: tuple[Round, ...]
    problems: tuple[Problem, ...] = ()
    caveat: str = CAVEAT


class _Overlap(Spec):
    """Enough to score any union of classes without reading the masks again."""

    counts: tuple[tuple[int, int, int], ...]
    """Predicted value, true value and voxels, for all but the background that both agree on."""

    def of(self, values: Sequence[int]) -> tuple[int, int, int]:
        """Voxels that are predicted, true, and both."""
        inside = [(ours in values, theirs in values, voxels) for ours, theirs, voxels in self.counts]
        return (
            sum(voxels for ours, _, voxels in inside if ours),
            sum(voxels for _, theirs, voxels in inside if theirs),
            sum(voxels for ours, theirs, voxels in inside if ours and theirs),
        )


@dataclass
class _Tally:
    kinds: Counter[str] = field(default_factory=Counter)
    sizes: dict[str, list[tuple[int, int, int]]] = field(default_factory=lambda: defaultdict(list))

    def add(self, overlap: _Overlap, measured: RegionValues, *, partial: bool) -> None:
        sizes = {name: overlap.of(values) for name, values in measured.items()}
        if all(predicted == true == both for predicted, true, both in sizes.values()):
            self.kinds["accepted"] += not partial
            return
        self.kinds.update(corrected=1, partial=int(partial))
        for name, each in sizes.items():
            self.sizes[name] += [each] if any(each) else []

    def round(self, run: int, measured: RegionValues) -> Round:
        counts = {kind: self.kinds[kind] for kind in ("corrected", "partial", "accepted", "trained_on")}
        classes = {name: _class_trend(self.sizes[name]) for name in measured if self.sizes[name]}
        return Round(run=run, classes=classes, **counts)


def trend(store: Store, track: Track = untracked) -> Trend:
    measured = structures(store.classes.all(), store.regions.all())
    runs = {model.id: run.number for run in store.runs.all() if (model := run.metadata())}
    tallies: dict[int, _Tally] = defaultdict(_Tally)
    problems: list[Problem] = []
    for case in track(store.cases.all(), "Scoring corrections"):
        with noting_failure(case.name, problems):
            if revision := store.annotations.for_training(case):
                baseline = store.baselines.get(case)
                run = runs.get((baseline or revision.origin).model_id or "", baseline and baseline.run)
                if run:
                    _count(store, case, revision, baseline, measured, tallies[run])
    rounds = (tally.round(run, measured) for run, tally in sorted(tallies.items()) if tally.kinds.total())
    return Trend(rounds=tuple(rounds), problems=tuple(problems))


def finished_slices(mask: np.ndarray, axis: int) -> np.ndarray:
    """For each slice along `axis`, whether all of it is annotated."""
    return mask.min(axis=tuple(other for other in range(3) if other != axis)) != UNKNOWN


def _count(
    store: Store,
    case: Case,
    revision: Revision,
    baseline: Baseline | None,
    measured: RegionValues,
    tally: _Tally,
) -> None:
    if revision.origin.kind == "accepted":
        tally.kinds["accepted"] += 1
    elif baseline and baseline.trained_on:
        tally.kinds["trained_on"] += 1
    elif baseline and baseline.image == revision.image:
        known = set(baseline.classes).intersection(revision.covers)
        scored = {name: values for name, values in measured.items() if known.issuperset(values)}
        if scored:
            tally.add(_overlap(store, case, revision, baseline), scored, partial=revision.status == "partial")


def _overlap(store: Store, case: Case, revision: Revision, baseline: Baseline) -> _Overlap:
    path = store.root / "cache" / "corrections" / f"{baseline.id}-{revision.number}-{revision.time}.json"
    if remembered := recall(path, _Overlap):
        return remembered
    # Transposed into the files' memory order, in which picking voxels is several times faster.
    true = store.annotations.load(case, revision.number).array.T
    predicted = store.baselines.load(case, baseline, revision.grid).array.T
    marked = (true > 0) | (predicted != 0)
    if revision.status == "partial":
        # Strokes lie where the model was wrong or the answer is easy, so only whole slices are fair.
        i, j, k = (finished_slices(true, axis) for axis in range(3))
        marked &= i[:, None, None] | j[:, None] | k
    pairs, voxels = np.unique(predicted[marked].astype(np.int64) << 32 | true[marked], return_counts=True)
    overlap = _Overlap(
        counts=tuple(
            (*divmod(pair, 2**32), n) for pair, n in zip(pairs.tolist(), voxels.tolist(), strict=True)
        )
    )
    remember(store.root, path, overlap)
    return overlap


def _class_trend(sizes: Sequence[tuple[int, int, int]]) -> ClassTrend:
    changed = [(predicted, true, both) for predicted, true, both in sizes if not predicted == true == both]
    all_predicted, all_true = (sum(each[column] for each in changed) for column in (0, 1))
    return ClassTrend(
        dice=fmean(2 * both / (predicted + true) for predicted, true, both in changed) if changed else None,
        cases=len(changed),
        unchanged=len(sizes) - len(changed),
        volume_bias=all_predicted / all_true - 1 if all_true else None,
    )
