"""Scoring a folder of predicted masks against a folder of true ones."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np

from evidential_seg.project.outputs import LEDGER, Legend, OutputFolder
from evidential_seg.review.metrics import Score
from evidential_seg.review.scoring import MeanScore, Regions, mean_score, score_case
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import file_name
from evidential_seg.specs.tracking import Track, untracked
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.discovery import Found, FoundCase, find_cases
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.header import Header
from evidential_seg.volumes.layout.pairing import names_structures
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.reading import read_header
from evidential_seg.volumes.source import Source


class Evaluation(Spec):
    """Inner keys are label values, or the regions' names."""

    unit: Literal["mm", "voxels"]
    mean_dice: float
    """The mean over classes, or over the regions that were asked for, of their mean over cases."""
    means: dict[str, MeanScore]
    cases: dict[str, dict[str, Score]]
    notices: tuple[Notice, ...]
    problems: tuple[Problem, ...]


def evaluate(
    predictions: str | os.PathLike[str],
    truth: str | os.PathLike[str],
    *,
    regions: Regions | None = None,
    voxels: bool = False,
    answers: Answers | None = None,
    track: Track = untracked,
) -> Evaluation:
    """Scores every true mask. A missing or unreadable prediction is a problem, and scores as an empty one.

    Without `regions`, each class is scored, and beside them the regions of the project that predicted.
    """
    answers = answers or Answers()
    found, legend = _find_predictions(Path(predictions), answers)
    predicted = {_key(each): each for each in found.cases}
    true_masks = _find_truth(Path(truth), answers, predicted)
    has_file = Path(predictions).is_file() or Path(truth).is_file()
    if has_file and len(predicted) == len(true_masks.cases) == 1:
        predicted = {_key(true_masks.cases[0]): next(iter(predicted.values()))}
    if not any(_key(each) in predicted for each in true_masks.cases):
        raise UserError(
            f"No mask in {predictions} has the name of a mask in {truth}.",
            "Give two folders that hold masks of the same cases.",
        )
    names = true_masks.class_names | found.class_names | legend.names
    scorer = _Scorer(
        regions,
        {} if regions else legend.regions,
        voxels,
        list(true_masks.problems),
        names,
        true_masks.unknown_value,
    )
    for each in track(true_masks.cases, "Scoring"):
        scorer.add(each, predicted.pop(_key(each), None))
    scorer.notices += [
        Notice(case=each.name, text="It has no true mask and is not scored.") for each in predicted.values()
    ]
    return scorer.result()


def _find_predictions(path: Path, answers: Answers) -> tuple[Found, Legend]:
    """In a folder that `predict` wrote, the branches and maps further down are no cases."""
    home = path.parent if path.is_file() else path
    if not (home / LEDGER).exists():
        return find_cases(None, path, answers), Legend()
    cases = tuple(
        FoundCase(name=file.name.removesuffix(".nii.gz"), mask=(Source(path=file, answers=answers),))
        for file in sorted(path.glob("[!.]*.nii.gz"))
    )
    return Found(cases) if cases else find_cases(None, path, answers), OutputFolder(home).legend()


def _find_truth(path: Path, answers: Answers, predicted: Mapping[str, FoundCase]) -> Found:
    """Masks not named as their cases are paired as `init` would: by name, or with scans beside them."""
    found = find_cases(None, path, answers)
    if found.cases and all(_key(each) in predicted for each in found.cases):
        return found
    readings = [found, find_cases(None, path, answers, {c.name: c.mask[0] for c in predicted.values()})]
    if path.is_dir():
        dataset = find_cases(path, None, answers)
        if masked := tuple(each for each in dataset.cases if each.mask):
            readings.insert(0, replace(dataset, cases=masked))
    return max(readings, key=lambda masks: sum(_key(each) in predicted for each in masks.cases))


def _key(case: FoundCase) -> str:
    return file_name(case.name).casefold()


def _widest_header(truth: FoundCase, prediction: FoundCase | None) -> Header:
    """On the grid of a truth that is cropped to its structures, false positives outside it would be lost."""
    first = truth.mask[0]
    if prediction is not None and names_structures(first) and format_of(first.path) != "itk":
        return read_header(prediction.mask[0])  # DICOM outlines have no grid, or only the slices they mark.
    header = read_header(first)
    if prediction is not None:
        with suppress(UserError):  # It is reported when the prediction is read.
            other = read_header(prediction.mask[0])
            spans = [np.prod(np.multiply(each.grid.shape, each.grid.spacing)) for each in (header, other)]
            if spans[1] > 1.001 * spans[0] and other.grid.shape != header.grid.shape:
                read_mask(truth.mask, other.grid)  # Raises unless the two overlap.
                return other
    return header


@dataclass
class _Scorer:
    regions: Regions | None
    besides: Regions
    """Scored too, but no part of the mean Dice."""
    voxels: bool
    problems: list[Problem]
    names: dict[int, str]
    """Named structures are numbered differently in each file, and must take the predictions' values."""
    unknown_value: int | None
    notices: list[Notice] = field(default_factory=list)
    scores: dict[str, dict[str, Score]] = field(default_factory=dict)
    sized: set[bool] = field(default_factory=set)

    def add(self, truth: FoundCase, prediction: FoundCase | None) -> None:
        try:
            header = _widest_header(truth, prediction)
            true = read_mask(truth.mask, header.grid, self.names)
        except UserError as error:
            self.problems.append(Problem.of(truth.name, error))
            return
        remarks: Sequence[str] = () if self.voxels else header.notices
        if new := {value: name for value, name in true.names.items() if self.names.get(value) != name}:
            taken = ", ".join(f"{name} as {value}" for value, name in new.items())
            remarks = (*remarks, f"Its true mask names its structures, which are scored: {taken}.")
            self.names |= new
        try:
            if prediction is None:
                raise UserError("It has no prediction.", "Predict it.")
            predicted = read_mask(prediction.mask, header.grid, self.names)
            array, remarks = predicted.volume.array, (*remarks, *predicted.notices)
        except UserError as error:
            remedy = f"{error.remedy} Until then it scores as an empty mask."
            self.problems.append(Problem(case=truth.name, cause=error.cause, remedy=remedy))
            array = np.zeros_like(true.volume.array)
        self.sized.add(header.grid.has_geometry and not self.voxels)
        spacing = (1.0, 1.0, 1.0) if self.voxels else header.grid.spacing
        expected = true.volume.array
        if self.unknown_value is not None:
            annotated = expected != self.unknown_value
            array, expected = array * annotated, expected * annotated
        self.scores[truth.name] = score_case(array, expected, spacing, self.regions)
        self.scores[truth.name] |= score_case(array, expected, spacing, self.besides)
        self.notices += [Notice(case=truth.name, text=text) for text in remarks]

    def result(self) -> Evaluation:
        if len(self.sized) > 1:
            raise UserError("Only some true masks state a voxel size.", "Give --voxel-size, or use --voxels.")
        seen = {name for scores in self.scores.values() for name in scores}
        if not seen:
            cause = str(self.problems[0]) if self.problems else "No mask holds any of the label values."
            raise UserError(f"Nothing could be scored. {cause}", "Check the masks and the regions.")
        main = sorted(seen - self.besides.keys(), key=int) if self.regions is None else list(self.regions)
        names = [*main, *self.besides]
        self.notices += [
            Notice(text=f"No mask holds the region {name}.") for name in names if name not in seen
        ]
        means = {
            name: mean_score(scores[name] for scores in self.scores.values() if name in scores)
            for name in names
            if name in seen
        }
        return Evaluation(
            unit="mm" if True in self.sized else "voxels",
            mean_dice=fmean(means[name].dice for name in main if name in means),
            means=means,
            cases=self.scores,
            notices=tuple(self.notices),
            problems=tuple(self.problems),
        )
