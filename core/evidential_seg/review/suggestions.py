"""Which cases to annotate or review next, why, and where to look."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evidential_seg.project.cases import Case
from evidential_seg.project.label_files import read_layer
from evidential_seg.project.predictions import PredictionRecord
from evidential_seg.project.relinking import missing_problem
from evidential_seg.project.store import Store
from evidential_seg.review.corrections import finished_slices
from evidential_seg.review.likeness import affordable, distances, shuffled, thumbnails
from evidential_seg.review.queue import worst_first
from evidential_seg.review.selection import pick_varied
from evidential_seg.review.slices import Slice, doubtful_slices, middle_slice, slice_axis
from evidential_seg.review.spots import Spot, doubtful_spots
from evidential_seg.review.validation import true_masks
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.tracking import Track, untracked

# An estimated Dice this far below the median, and this many median deviations, is a failure.
_FAR_BELOW = 0.15
_DEVIATIONS = 5
_MOST_SPOTS = 3


class Suggestion(Spec):
    case: str
    reason: str
    estimated_dice: float | None = None
    slices: tuple[Slice, ...] = ()
    spots: tuple[Spot, ...] = ()


class Suggestions(Spec):
    stage: Literal["first", "review"]
    """`first` while no case that waits has a prediction, previews apart."""
    cases: tuple[Suggestion, ...]
    """The most useful first."""
    notices: tuple[Notice, ...] = ()
    problems: tuple[Problem, ...] = ()


def suggest(store: Store, count: int, track: Track = untracked) -> Suggestions:
    if count < 1:
        raise UserError(f"{count} cases cannot be suggested.", "Ask for one or more.")
    store.cases.refresh()
    return _Adviser(store, count, track).advise()


@dataclass
class _Adviser:
    store: Store
    count: int
    track: Track
    notices: list[Notice] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def advise(self) -> Suggestions:
        complete, partial, bare = self._sorted_cases()
        records = {c.name: record for c in (*partial, *bare) if (record := self.store.predictions.get(c))}
        if all(record.preview for record in records.values()):  # The first run has yet to predict the rest.
            records = {}
        if records:
            cases = self._for_review(records, complete)
            if waiting := len(partial) + len(bare) - len(records):
                self.notices.append(Notice(text=f"Not considered, for lack of a prediction: {waiting}."))
        else:
            cases = self._first(bare or partial, complete + (partial if bare else []))
        self.notices += [
            Notice(case=name, text=f"Set aside for validation, but not scored. {why}")
            for name, why in true_masks(self.store)[1].items()
        ]
        return Suggestions(
            stage="review" if records else "first",
            cases=tuple(cases),
            notices=tuple(self.notices),
            problems=tuple(self.problems),
        )

    def _sorted_cases(self) -> tuple[list[Case], list[Case], list[Case]]:
        """Those that training may use: complete, partly annotated, and neither."""
        found: dict[str, list[Case]] = {"complete": [], "partial": [], "none": []}
        aside = self.store.validation.names()
        for case in (case for case in self.store.cases.all() if case.name not in aside):
            if case.current_fingerprint() is None:
                self.problems.append(missing_problem(case))
                continue
            with noting_failure(case.name, self.problems):
                revision = self.store.annotations.for_training(case)
                found[revision.status if revision else "none"].append(case)
        return found["complete"], found["partial"], found["none"]

    def _first(self, waiting: Sequence[Case], annotated: Sequence[Case]) -> list[Suggestion]:
        sample = affordable(shuffled(waiting), 2 * self.count)
        if len(sample) < len(waiting):
            self.notices.append(
                Notice(text=f"Chosen from a sample of {len(sample)} of {len(waiting)} scans.")
            )
        others = "those annotated or listed here" if annotated else "those listed here"
        suggestions = []
        for case, alike in self._varied(sample, np.ones(len(sample)), annotated, self.count):
            reason = f"It adds variety to {others}."
            if alike:
                reason = f"It is typical of {alike + 1} scans that look alike."
            suggestions.append(
                Suggestion(case=case.name, reason=reason, slices=tuple(middle_slice(case.grid)))
            )
        return suggestions

    def _for_review(
        self, records: Mapping[str, PredictionRecord], complete: Sequence[Case]
    ) -> list[Suggestion]:
        """Failures take at most half of the list, since many of one kind teach little."""
        dice = {name: record.estimated_dice for name, record in records.items()}
        ranked, failures = worst_first(dice), _failures(records)
        failed = [name for name in ranked if name in failures][: math.ceil(self.count / 2)]
        chosen = [(self.store.cases.get(name), failures[name]) for name in failed]
        worst = [name for name in ranked if name not in failed][: max(4 * self.count, len(ranked) // 3)]
        pool = affordable([self.store.cases.get(name) for name in worst], 2 * self.count)
        need = np.array([max(1 - dice[case.name], 1e-3) for case in pool])
        known = [*(case for case, _ in chosen), *complete]
        for case, alike in self._varied(pool, need, known, self.count - len(failed)):
            rank = f"Number {ranked.index(case.name) + 1} of {len(ranked)} by the model's doubt"
            kind = f"it stands for {alike + 1} scans that look alike" if alike else "it adds variety"
            chosen.append((case, failures.get(case.name, f"{rank}, and {kind}.")))
        return [
            self._located(case, records[case.name], why) for case, why in self.track(chosen, "Finding doubt")
        ]

    def _varied(
        self, candidates: Sequence[Case], need: np.ndarray, known: Sequence[Case], count: int
    ) -> list[tuple[Case, int]]:
        """The picks, each with the number of other candidates that it stands for."""
        if not candidates or not count:
            return []
        patient = {name: n for n, each in enumerate(self.store.grouping.all()) for name in each.cases}
        anchors = affordable(shuffled(known), self.count)
        pictures, problems = thumbnails(self.store.root, [*candidates, *anchors], self.track)
        self.problems += problems
        need = need[[case.name in pictures for case in candidates]]
        candidates, anchors = ([c for c in cases if c.name in pictures] for cases in (candidates, anchors))
        if not candidates:
            return []
        picks = pick_varied(
            distances([*candidates, *anchors], pictures)[: len(candidates)],
            need,
            [patient[case.name] for case in candidates],
            count,
            {patient[case.name] for case in known},
        )
        return [(candidates[pick.index], pick.stands_for) for pick in picks]

    def _located(self, case: Case, record: PredictionRecord, reason: str) -> Suggestion:
        slices: list[Slice] = []
        spots: list[Spot] = []
        try:
            doubt = read_layer(self.store.predictions.path(case, record, UNCERTAINTY), case.grid)
            slices, spots = doubtful_slices(doubt, self._finished(case)), doubtful_spots(record, doubt)
        except UserError as error:
            if self.store.predictions.get(case) == record:  # Or else a running job has just replaced it.
                self.problems.append(Problem.of(case.name, error))
        return Suggestion(
            case=case.name,
            reason=reason,
            estimated_dice=record.estimated_dice,
            slices=tuple(slices or middle_slice(case.grid)),
            spots=tuple(spots[:_MOST_SPOTS]),
        )

    def _finished(self, case: Case) -> list[int]:
        revision = self.store.annotations.for_training(case)
        if revision is None or not revision.grid.matches(case.grid):
            return []
        mask = self.store.annotations.load(case, revision.number).array
        return np.flatnonzero(finished_slices(mask, slice_axis(case.grid))).tolist()


def _failures(records: Mapping[str, PredictionRecord]) -> dict[str, str]:
    dice = np.array([record.estimated_dice for record in records.values()])
    usual = np.median(dice)
    limit = usual - max(_FAR_BELOW, _DEVIATIONS * np.median(np.abs(dice - usual)))
    check = "Check that the scan is of the right kind."
    failures = {}
    for name, record in records.items():
        if not any(record.voxels.values()):
            failures[name] = f"The model found nothing in it. {check}"
        elif record.estimated_dice < limit:
            failures[name] = f"Its estimated Dice lies far below the usual {usual:.2f}. {check}"
    return failures
