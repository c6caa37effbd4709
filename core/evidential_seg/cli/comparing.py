"""The command that sets methods against each other."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.machines import Sbatch, Slurm, interpreter_for
from evidential_seg.cli.options import (
    AsJson,
    Device,
    Dimensions,
    Modality,
    ProjectPath,
    Recipe,
    Seed,
    Spacing,
    items,
    spacing_of,
    with_answers,
)
from evidential_seg.cli.output import EXIT_STOPPED, conclude, say, say_json, say_problems, say_table
from evidential_seg.cli.scores import say_by_class, score_cells, score_titles
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers

if TYPE_CHECKING:
    from evidential_seg.review.comparison import Comparison


@with_answers
def compare(
    path: ProjectPath,
    answers: Answers,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="METHOD")] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...",
            help="NAME:labelled-only ignores unlabelled scans. Default: the current one, both ways.",
        ),
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="For each method. Default: 5.")] = None,
    steps: Annotated[int | None, typer.Option(help="Train each for this many steps instead.")] = None,
    test_images: Annotated[
        Path | None, typer.Option(help="Score on these, not the validation cases.")
    ] = None,
    test_labels: Annotated[Path | None, typer.Option(help="Their true masks.")] = None,
    recipe: Recipe = None,
    seed: Seed = None,
    device: Device = "auto",
    modality: Modality = None,
    dimensions: Dimensions = None,
    spacing: Spacing = None,
    slurm: Slurm = False,
    sbatch: Sbatch = None,
    background: Annotated[bool, typer.Option("--background", help="Return at once.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train several methods on one split, seed and budget. The same command resumes.

    The project's model and predictions stay as they are.
    """
    from evidential_seg.cli.progress import watching

    settings = {
        "minutes": minutes,
        "steps": steps,
        "recipe": recipe,
        "seed": seed,
        "device": device,
        "modality": modality and modality.lower(),
        "dimensions": dimensions,
        "spacing": spacing_of(spacing),
    }
    project = evidential_seg.Project.open(path)
    project.interpreter = interpreter_for(1, 1, slurm, sbatch)
    with watching() as watcher:
        status = project.compare(
            items(",".join([*(methods or ()), *(more or ())])),
            test_images=test_images,
            test_labels=test_labels,
            answers=answers,
            background=background,
            watcher=watcher,
            **{name: value for name, value in settings.items() if value is not None},
        ).status()
    comparison = project.comparison()
    if status.state == "finished" and not (comparison and comparison.rows):
        say_problems(status.problems)
        raise UserError("No method could be scored.", "Mend the problems above, or check the true masks.")
    if as_json:
        say_json(comparison)
    elif status.is_live:
        say("It goes on in the background. See `evseg status`; once it ends, this command shows the table.")
    elif comparison:
        _say_comparison(comparison)
    conclude(status.problems, (notice for notice in status.notices if notice.case))
    if status.state == "stopped":
        sys.exit(EXIT_STOPPED)


def _say_comparison(comparison: "Comparison") -> None:
    from evidential_seg.review.comparison import PLOT, TABLE

    if comparison.rows:
        rows = (
            (
                row.name,
                *score_cells(row.scores.overall),
                f"{row.seconds:.0f}",
                row.steps,
                row.against_first.describe() if row.against_first else "",
            )
            for row in comparison.rows
        )
        say_table(("method", *score_titles(comparison.unit), "seconds", "steps", "against the first"), rows)
        say_by_class("method", {row.name: row.scores for row in comparison.rows})
        say(f"\nScored on {comparison.scored_on}. {' '.join(comparison.verdicts)}".rstrip())
        say(f"Table and plot: {comparison.folder / TABLE}, {PLOT}")
    if comparison.missing:
        say(f"Not finished: {', '.join(comparison.missing)}. The same command goes on with them.")
