"""What is known of the models' quality, as tables of plain text that either panel can draw."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evidential_seg.project.intake import Track
from evidential_seg.review.measurements import region_voxels, structures
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.tasks import LABELLED_ONLY
from evidential_seg.specs.wording import listed, remarks
from evidential_seg.workbench.project import Project

if TYPE_CHECKING:  # Scoring is slow to import, and the panel opens without it.
    from evidential_seg.review.corrections import ClassTrend
    from evidential_seg.review.summary import Summary
    from evidential_seg.review.validation import RunScores


@dataclass(frozen=True)
class Line:
    cells: tuple[str, ...]
    detail: str = ""
    """To show while it is selected."""
    key: Any = None
    """What the verbs of its page take."""

    @property
    def identity(self) -> object:
        """Stays the same when the table is drawn anew, so that a selection can last."""
        return self.key or self.cells[0]


@dataclass(frozen=True)
class Table:
    lead: str
    columns: tuple[str, ...] = ()
    lines: tuple[Line, ...] = ()
    notes: tuple[str, ...] = ()

    def below(self, selected: Iterable[Line]) -> str:
        """The text under the table."""
        details = [line.detail for line in selected if line.detail]
        return "\n".join([*details[-1:], *self.notes])


def trend_table(project: Project, track: Track) -> Table:
    trend = project.trend(track=track)
    rounds, notes = trend.rounds[::-1], tuple(remarks((), trend.problems))
    if not rounds:
        return Table("Each prediction that you correct is scored here, against your correction.", notes=notes)
    lines = [
        Line((name, *(_trend_cell(each.classes.get(name)) for each in rounds)))
        for name in structures(project.classes.all(), project.regions.all())
    ]
    for title, counts, detail in (
        ("Corrected", [each.corrected for each in rounds], "Only these cases are scored."),
        ("  in part", [each.partial for each in rounds], "Scored on their finished slices alone."),
        ("Accepted", [each.accepted for each in rounds], "Counted, but never scored."),
        (
            "Trained on",
            [each.trained_on for each in rounds],
            "Not scored: the model knew some of their paint.",
        ),
    ):
        if any(counts) or title == "Accepted":
            lines.append(Line((title, *map(str, counts)), detail))
    return Table(
        "Dice against your corrections, the number of cases, and the error in volume.",
        ("", *(f"Run {each.run}" for each in rounds)),
        tuple(lines),
        (*notes, trend.caveat),
    )


def patient_table(project: Project, track: Track) -> Table:
    """Those set aside come first, then those that have masks to score against."""
    aside, history = project.validation.names(), project.history()
    complete = {
        case.name
        for case in track(project.cases.all(), "Reading annotations")
        if (revision := project.annotations.for_training(case)) and revision.status == "complete"
    }
    patients = sorted(
        project.patients(), key=lambda each: (aside.isdisjoint(each.cases), complete.isdisjoint(each.cases))
    )
    lines = [
        Line(
            (
                each.cases[0] + (f" +{len(each.cases) - 1}" if each.cases[1:] else ""),
                f"{len(complete.intersection(each.cases))} of {len(each.cases)}",
                "" if aside.isdisjoint(each.cases) else "yes",
            ),
            f"{each.describe()}.",
            each.cases,
        )
        for each in patients
    ]
    lead = "No run sees a patient who is set aside, so their complete masks give a fair score."
    return Table(lead, ("Patient", "Masks", "Set aside"), tuple(lines), _unusable(history.unusable))


def run_table(project: Project, track: Track) -> Table:
    history = project.history()
    if not history.runs:
        return Table("No model has been trained yet.")
    lines = [
        Line(
            (
                f"{run.run}{' in use' * run.current}",
                _method_title(run.method + LABELLED_ONLY * run.labelled_only),
                f"{run.scores.overall.dice:.3f}" if run.scores else "",
                str(run.scores.overall.cases) if run.scores else "",
            ),
            _run_detail(run),
            run.run,
        )
        for run in reversed(history.runs)
    ]
    notes = list(_unusable(history.unusable))
    if history.corrected:
        notes.append(f"{listed(history.corrected)}: began as a prediction, which favours its model.")
    if history.unscored:
        notes.append("Some scores are missing or out of date. Score runs brings them up to date.")
    lead = "Mean Dice on the cases that are set aside, and that the run never saw."
    if not history.validation:
        lead = "Set patients aside, and each run that never saw them is scored on them."
    return Table(lead, ("Run", "Method", "Dice", "Cases"), tuple(lines), tuple(notes))


def comparison_table(project: Project, track: Track) -> Table:
    comparison = project.comparison()
    if comparison is None:
        return Table(
            "Trains each method from scratch for the same time, and scores it on the cases set aside. "
            "Your model and predictions stay as they are."
        )
    lines = []
    for row in comparison.rows:
        detail = f"{row.steps:,} steps in {row.seconds / 60:.1f} min. {_by_class(row.scores)}"
        if row.against_first:
            detail += f" Against the first: {row.against_first.describe()}."
        lines.append(Line((_method_title(row.name), f"{row.scores.overall.dice:.3f}"), detail))
    notes = list(comparison.verdicts)
    if comparison.missing:
        notes.append(f"No result so far: {listed([_method_title(each) for each in comparison.missing])}.")
    if lines:
        notes.append(
            f"All measures and a plot are in the project's {comparison.folder.relative_to(project.root)}."
        )
    return Table(f"Mean Dice on {comparison.scored_on}.", ("Method", "Dice"), tuple(lines), tuple(notes))


def region_table(project: Project, name: str | None) -> Table:
    """With the predicted volumes of the case `name`."""
    regions, titles = project.regions.all(), {label.value: label.name for label in project.classes.all()}
    volumes = {}
    if name and (record := project.predictions.get(case := project.cases.get(name))):
        size = case.grid.voxel_ml
        for region, count in region_voxels(record.voxels, project.regions.within(record.voxels)).items():
            volumes[region] = f"{count:,} voxels" if size is None else f"{count * size:,.2f} ml"
    lines = [
        Line((region, " + ".join(titles[value] for value in values), volumes.get(region, "")), key=region)
        for region, values in regions.items()
    ]
    return Table(
        "A region joins classes, such as a whole tumour. It is scored and measured beside them.",
        ("Region", "Classes", "Volume"),
        tuple(lines),
        (f"The volumes are those predicted for {name}.",) if volumes else (),
    )


def _trend_cell(trend: ClassTrend | None) -> str:
    if trend is None or trend.dice is None:
        return "unchanged" if trend else ""
    bias = "" if trend.volume_bias is None else f"\n{trend.volume_bias:+z.0%} vol."
    return f"{trend.dice:.2f} (n={trend.cases}){bias}"


def _run_detail(run: RunScores) -> str:
    start = f"continued from run {run.continued_from}" if run.continued_from else "from scratch"
    cases = f"{run.labelled_cases} annotated and {run.unlabelled_cases} unlabelled cases"
    parts = [f"Run {run.run}: {run.steps:,} steps on {cases}, {start}."]
    if run.scores:
        parts.append(_by_class(run.scores))
    if run.against_current:
        parts.append(f"Against the model in use: {run.against_current.describe()}.")
    if run.seen:
        parts.append(
            f"It, or a run that it continues, saw {len(run.seen)} of the cases set aside. "
            "Those count only for a run from scratch."
        )
    return " ".join(parts)


def _by_class(scores: Summary) -> str:
    each = (f"{name} {mean.dice:.3f} (n={mean.cases})" for name, mean in scores.means.items())
    return f"Dice: {', '.join(each)}."


def _method_title(name: str) -> str:
    method = name.removesuffix(LABELLED_ONLY)
    if method not in METHODS:
        return name
    return METHODS[method].title + ", labels only" * (method != name and METHODS[method].uses_unlabelled)


def _unusable(reasons: dict[str, str]) -> tuple[str, ...]:
    return tuple(
        f"{listed([name for name in reasons if reasons[name] == why])}: set aside, but not scored. {why}"
        for why in dict.fromkeys(reasons.values())
    )
