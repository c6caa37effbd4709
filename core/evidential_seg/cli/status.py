"""The command that describes a project."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath
from evidential_seg.cli.output import say, say_json, say_problems, say_table
from evidential_seg.specs.wording import listed

if TYPE_CHECKING:
    from evidential_seg.workbench.overview import Overview

_ASIDE_SHOWN = 5
_CLASSES_SHOWN = 20


def status(
    path: ProjectPath,
    cases: Annotated[bool, typer.Option("--cases", help="List every case.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the cases, problems and runs."""
    overview = evidential_seg.Project.open(path).status()
    if as_json:
        say_json(overview)
        return
    say_contents(overview)
    if cases:
        say()
        rows = (
            (
                case.name,
                case.annotation + " (validation)" * case.validation,
                "" if case.estimated_dice is None else f"{case.estimated_dice:.2f}",
            )
            for case in overview.cases
        )
        say_table(("case", "annotation", "estimated Dice"), rows)
    _say_runs(overview)
    say_problems(overview.problems)


def say_contents(overview: "Overview") -> None:
    states: Counter[str] = Counter(case.annotation for case in overview.cases)
    words = {"complete": "complete", "partial": "partial", "draft": "draft", "none": "not annotated"}
    tally = ", ".join(f"{states[state]} {word}" for state, word in words.items() if states[state])
    predicted = sum(case.predicted_by is not None for case in overview.cases)
    classes = [f"{label.value}={label.name}" for label in overview.classes]
    say(f"Project:  {overview.path}")
    say(f"Cases:    {len(overview.cases)} ({tally or 'none yet'}); {predicted} predicted")
    if aside := [case.name for case in overview.cases if case.validation]:
        say(f"Aside:    {listed(aside, _ASIDE_SHOWN)} (for validation)")
    say(f"Channels: {', '.join(overview.channels)}")
    say(f"Classes:  {listed(classes, _CLASSES_SHOWN) or 'none yet'}")
    if overview.regions:
        say(f"Regions:  {listed([*overview.regions], _CLASSES_SHOWN)}")


def _say_runs(overview: "Overview") -> None:
    if overview.runs:
        say()
        rows = (
            (run.number, run.state, run.step, f"{run.model or ''}{' (current)' * run.current}")
            for run in overview.runs
        )
        say_table(("run", "state", "steps", "model"), rows)
        last = overview.runs[-1]
        if last.cause:
            say(f"\nRun {last.number}: {last.cause} {last.remedy}")
    if overview.live:
        say(f"\n{overview.live.describe()}")
