"""The commands that say how good the models are, and go back to a better one."""

from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, Device, ProjectPath
from evidential_seg.cli.output import conclude, say, say_json, say_table
from evidential_seg.cli.scores import say_by_class
from evidential_seg.specs.events import Notice
from evidential_seg.specs.wording import counted, listed

if TYPE_CHECKING:
    from evidential_seg.review.corrections import Round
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
    say_by_class("run", {str(run.run): run.scores for run in history.runs if run.scores})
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
