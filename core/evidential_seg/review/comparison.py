"""The results of training several methods on one split, seed and budget."""

from pathlib import Path

from pydantic import Field

from evidential_seg.project.comparisons import ComparisonFolder
from evidential_seg.project.runs import Run
from evidential_seg.project.store import Store
from evidential_seg.review.summary import Difference, Scores, Summary, difference, summarise
from evidential_seg.specs.base import Spec
from evidential_seg.specs.records import digest_of, read_record, write_record
from evidential_seg.specs.tasks import Contender
from evidential_seg.specs.wording import counted

TABLE, PLOT = "comparison.csv", "comparison.png"
_OUTCOME = "outcome.json"


class Outcome(Spec):
    """How far one contender has come."""

    seconds: float = 0.0
    """Of training, from reading the annotations to the saved model."""
    trained: bool = False
    holdout: str = ""
    """Digest of what `cases` were scored on."""
    cases: dict[str, Scores] = Field(default_factory=dict)


class Row(Spec):
    name: str
    seconds: float
    steps: int
    unlabelled_cases: int
    scores: Summary
    against_first: Difference | None


class Comparison(Spec):
    folder: Path
    """Holds each model, and `TABLE` and `PLOT`."""
    scored_on: str
    unit: str
    """Of the distances."""
    rows: tuple[Row, ...]
    missing: tuple[str, ...]
    """Methods that failed or have yet to finish."""
    verdicts: tuple[str, ...]


def read_outcome(run: Run) -> Outcome:
    return read_record(run.folder / _OUTCOME, Outcome) or Outcome()


def write_outcome(run: Run, outcome: Outcome) -> None:
    write_record(run.folder / _OUTCOME, outcome)


def read_comparison(store: Store, folder: ComparisonFolder) -> Comparison:
    task, holdout, stamp = folder.task(), folder.holdout(), digest_of([folder.holdout_path])
    outcomes = {each: read_outcome(folder.run(each)) for each in task.contenders}
    scored = {each: outcome.cases for each, outcome in outcomes.items() if outcome.holdout == stamp}
    # A case that failed for one method is left out for all, or their means could not be compared.
    shared = [held.case.name for held in holdout.cases if all(held.case.name in s for s in scored.values())]
    scored = {each: {name: cases[name] for name in shared} for each, cases in scored.items()}
    rows: dict[Contender, Row] = {}
    for each, cases in scored.items():
        summary = summarise(cases, store.classes.all(), store.regions.all())
        if summary and (model := folder.run(each).metadata()):
            first = next(iter(rows), None)
            rows[each] = Row(
                name=each.name,
                seconds=outcomes[each].seconds,
                steps=model.steps,
                unlabelled_cases=model.unlabelled_cases,
                scores=summary,
                against_first=difference(cases, scored[first], holdout.patients) if first else None,
            )
    verdicts = [
        _verdict(rows[each], gain)
        for each in rows
        if (alone := Contender(method=each.method, labelled_only=True)) in rows
        and alone != each
        and (gain := difference(scored[each], scored[alone], holdout.patients))
    ]
    return Comparison(
        folder=folder.path,
        scored_on=counted(len(shared), f"{holdout.kind} case"),
        unit="mm" if all(held.case.grid.has_geometry for held in holdout.cases) else "voxels",
        rows=tuple(rows.values()),
        missing=tuple(each.name for each in task.contenders if each not in rows),
        verdicts=tuple(verdicts),
    )


def _verdict(row: Row, gain: Difference) -> str:
    if not row.unlabelled_cases:
        return f"{row.name} got to use no unlabelled scan, so this says nothing about them."
    effect = "made no clear difference to"
    if gain.low is not None and gain.low > 0:
        effect = "helped"
    elif gain.high is not None and gain.high < 0:
        effect = "harmed"
    return f"Unlabelled scans {effect} {row.name}: {gain.describe()}, with one seed."
