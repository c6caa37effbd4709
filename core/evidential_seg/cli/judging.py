"""The commands that say how good the models are, and go back to a better one."""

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
from evidential_seg.cli.output import (
    EXIT_STOPPED,
    conclude,
    say,
    say_json,
    say_problems,
    say_table,
    score_cells,
    score_titles,
)
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.wording import counted, listed
from evidential_seg.volumes.answers import Answers

if TYPE_CHECKING:
    from evidential_seg.review.comparison import Comparison
    from evidential_seg.review.corrections import Round
    from evidential_seg.review.summary import Summary
    from evidential_seg.review.validation import History, RunScores


def trend(path: ProjectPath, as_json: AsJson = False) -> None:
    """Score each run's predictions against your corrections of them."""
    from evidential_seg.cli.progress import track

    result = evidential_seg.Project.open(path).trend(track=track)
    if as_json:
        say_json(result)
    elif not result.rounds:
        say("No prediction has been corrected or accepted yet.")
    else:
        counts = ((r.run, r.corrected, r.partial, r.accepted, r.trained_on) for r in result.rounds)
        say_table(
            ("run", "corrected", "of these in part", "accepted (not scored)", "trained on (not scored)"),
            counts,
        )
        names = dict.fromkeys(name for each in result.rounds for name in each.classes)
        if names:
            say()
            rows = (
                _trend_row(name, each) for name in names for each in result.rounds if name in each.classes
            )
            say_table(("class", "run", "Dice %", "cases", "unchanged", "predicted volume"), rows)
        say(f"\n{result.caveat}")
    conclude(result.problems)


def runs(path: ProjectPath, device: Device = "auto", as_json: AsJson = False) -> None:
    """Compare the runs on the validation cases. Scores that are missing are worked out first."""
    from evidential_seg.cli.progress import watching

    project = evidential_seg.Project.open(path)
    history, job = project.history(), None
    if history.unscored and project.live_job() is None:
        with watching() as watcher:
            job = project.validate(device=device, watcher=watcher)
        history = project.history()
    if as_json:
        say_json(history)
    elif history.runs:
        _say_history(history)
    else:
        say("No run has a model yet.")
    notices = [Notice(case=name, text=f"Not scored. {why}") for name, why in history.unusable.items()]
    text = "Its mask began as a prediction, which flatters the model that made it."
    notices += [Notice(case=name, text=text) for name in history.corrected]
    conclude(job.status().problems if job else (), notices)


def use(
    path: ProjectPath,
    run: Annotated[int, typer.Argument(help="A run's number, as `evseg runs` shows it.")],
    no_predict: Annotated[bool, typer.Option("--no-predict", help="Keep the present predictions.")] = False,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Go back to a run's model: it predicts the cases, and training continues from it."""
    from evidential_seg.cli.progress import watching

    project = evidential_seg.Project.open(path)
    with watching() as watcher:
        job = project.use_model(run, predict=not no_predict, device=device, watcher=watcher)
    if as_json:
        say_json(next(each for each in project.status().runs if each.number == run))
    else:
        predicted = f" It predicted {counted(job.status().predicted, 'case')}." if job else ""
        say(f"The model of run {run} is now the current one.{predicted}")
    conclude(job.status().problems if job else ())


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


def _trend_row(name: str, each: "Round") -> tuple[object, ...]:
    scores = each.classes[name]
    dice = "" if scores.dice is None else f"{100 * scores.dice:.1f}"
    bias = "" if scores.volume_bias is None else f"{scores.volume_bias:+.1%}"
    return name, each.run, dice, scores.cases, scores.unchanged, bias


def _say_history(history: "History") -> None:
    titles = (
        "run",
        "method",
        "from",
        "steps",
        "labelled",
        "unlabelled",
        "Dice %",
        "cases",
        "against current (*)",
    )
    say_table(titles, map(_run_row, history.runs))
    _say_by_class("run", {str(run.run): run.scores for run in history.runs if run.scores})
    say()
    if not history.validation:
        say("No case is set aside, so no run has a score. See `evseg validation` and `evseg trend`.")
    for run in (run for run in history.runs if run.seen):
        say(f"Not counted for run {run.run} (it or an ancestor saw the patient): {listed(run.seen, 3)}.")
    if any(run.seen for run in history.runs if run.current):
        say("`evseg train PROJECT --from-scratch` gives a model for which they all count.")
    if history.unscored:
        say("Some scores are still missing. Ask again once no job is running.")


def _run_row(run: "RunScores") -> tuple[object, ...]:
    return (
        f"{run.run}{'*' * run.current}",
        run.method + ":labelled-only" * run.labelled_only,
        run.continued_from or "scratch",
        run.steps,
        run.labelled_cases,
        run.unlabelled_cases,
        f"{100 * run.scores.overall.dice:.1f}" if run.scores else "",
        run.scores.overall.cases if run.scores else 0,
        run.against_current.describe() if run.against_current else "",
    )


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
        _say_by_class("method", {row.name: row.scores for row in comparison.rows})
        say(f"\nScored on {comparison.scored_on}. {' '.join(comparison.verdicts)}".rstrip())
        say(f"Table and plot: {comparison.folder / TABLE}, {PLOT}")
    if comparison.missing:
        say(f"Not finished: {', '.join(comparison.missing)}. The same command goes on with them.")


def _say_by_class(title: str, summaries: dict[str, "Summary"]) -> None:
    names = [*dict.fromkeys(name for summary in summaries.values() for name in summary.means)]
    if len(names) > 1:
        say()
        rows = (
            (key, *(f"{100 * each.means[name].dice:.1f}" if name in each.means else "" for name in names))
            for key, each in summaries.items()
        )
        say_table((f"Dice % by {title}", *names), rows)
