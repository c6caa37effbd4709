"""The commands that start and stop training."""

from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.machines import Gpus, Nodes, Sbatch, Slurm, interpreter_for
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
)
from evidential_seg.cli.output import conclude, say, say_json
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.wording import counted

if TYPE_CHECKING:
    from evidential_seg.workbench.project import Project


def train(
    path: ProjectPath,
    minutes: Annotated[
        float | None, typer.Option(help="Wall time up to the saved model. Default: 5.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps instead.")] = None,
    method: Annotated[str | None, typer.Option(help=f"One of {', '.join(METHODS)}. Default: etc.")] = None,
    recipe: Recipe = None,
    labelled_only: Annotated[bool, typer.Option("--labelled-only", help="Ignore unlabelled scans.")] = False,
    seed: Seed = None,
    device: Device = "auto",
    gpus: Gpus = 1,
    nodes: Nodes = 1,
    slurm: Slurm = False,
    sbatch: Sbatch = None,
    modality: Modality = None,
    dimensions: Dimensions = None,
    spacing: Spacing = None,
    without: Annotated[
        str | None, typer.Option(metavar="PART,...", help="Leave out parts of the method, for an ablation.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Ignore the last model.")] = False,
    no_predict: Annotated[bool, typer.Option("--no-predict", help="Do not predict the cases after.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the last, unfinished run.")] = False,
    background: Annotated[bool, typer.Option("--background", help="Return at once.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model, then predict the project's cases. Ctrl-C stops, and keeps the model."""
    from evidential_seg.cli.progress import watching

    settings = {
        "minutes": minutes,
        "steps": steps,
        "method": method,
        "recipe": recipe,
        "labelled_only": labelled_only or None,
        "seed": seed,
        "device": None if device == "auto" else device,
        "modality": modality and modality.lower(),
        "dimensions": dimensions,
        "spacing": spacing_of(spacing),
        "without": None if without is None else items(without),
        "from_scratch": from_scratch or None,
        "predict": False if no_predict else None,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    if resume and given:
        raise UserError("A resumed run keeps its own settings.", "Give --resume alone, or start a new run.")
    project = evidential_seg.Project.open(path)
    project.interpreter = interpreter_for(gpus, nodes, slurm, sbatch)
    with watching() as watcher:
        job = (project.resume if resume else project.train)(background=background, watcher=watcher, **given)
    _report_run(project, as_json)
    status = job.status()
    failed = {problem.case for problem in status.problems}
    conclude(status.problems, (note for note in status.notices if note.case and note.case not in failed))


def stop(
    path: ProjectPath,
    force: Annotated[bool, typer.Option("--force", help="Kill an engine that does not answer.")] = False,
    as_json: AsJson = False,
) -> None:
    """End the run and keep its model."""
    project = evidential_seg.Project.open(path)
    job = project.stop(force=force)
    if job is not None and job.task.kind == "train":
        _report_run(project, as_json)
    elif as_json:
        say_json(job and job.status())
    elif job is None:
        say("Nothing is running.")
    else:
        say("Stopped comparing." if job.task.kind == "compare" else "Stopped predicting.")


def _report_run(project: "Project", as_json: bool) -> None:
    run = project.status().runs[-1]
    if as_json:
        say_json(run)
    elif run.is_live:
        say(f"Run {run.number} goes on in the background. See `evseg status` and `evseg stop`.")
    else:
        predicted = f" and predicted {counted(run.predicted, 'case')}" if run.predicted else ""
        say(f"Run {run.number} {run.state}. It made {counted(run.step, 'step')}{predicted}.")
        say(f"Model: {run.model or 'none'}")
        if project.validation.names():
            _say_validation(project, run.number)
        if run.state != "finished":
            say("Go on with `evseg train PROJECT --resume`.")


def _say_validation(project: "Project", number: int) -> None:
    for run in project.history().runs:
        if run.run == number and run.scores:
            mean = run.scores.overall
            say(f"Mean Dice {100 * mean.dice:.1f}% on {counted(mean.cases, 'validation case')}.")
