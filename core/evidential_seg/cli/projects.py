"""The commands that make, extend and describe a project."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import (
    AsJson,
    Images,
    ProjectPath,
    class_names,
    items,
    pairs,
    unions,
    with_answers,
)
from evidential_seg.cli.output import conclude, say, say_json, say_problems, say_table
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.wording import counted, listed
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.source import Source

if TYPE_CHECKING:
    from evidential_seg.project.importing import Added, Pair
    from evidential_seg.workbench.overview import Overview

Labels = Annotated[Path | None, typer.Option(help="A mask, or a folder of masks named like their scans.")]
Classes = Annotated[str | None, typer.Option(metavar="1=RV,2=Myo", help="Label values and their names.")]
UnknownValue = Annotated[
    int | None, typer.Option(help="Masks are partial, and this value is 'not annotated'.")
]
Names = Annotated[list[str], typer.Argument(metavar="CASE...", help="Names, as `evseg status` shows them.")]

_BARE_SHOWN = 5
_FILES_SHOWN = 4
_CLASSES_SHOWN = 20


@with_answers
def init(
    path: ProjectPath,
    answers: Answers,
    images: Annotated[Path, typer.Option(help="A scan, or a folder of scans.")],
    labels: Labels = None,
    classes: Classes = None,
    unknown_value: UnknownValue = None,
    as_json: AsJson = False,
) -> None:
    """Make a project from scans, and any masks that you have."""
    from evidential_seg.cli.progress import track

    names = class_names("classes", classes)
    project, added = evidential_seg.Project.create_and_report(
        path, images, labels, classes=names, unknown_value=unknown_value, answers=answers, track=track
    )
    _report_added(added, project.status(), as_json)


@with_answers
def add(
    path: ProjectPath,
    answers: Answers,
    images: Images = None,
    labels: Labels = None,
    classes: Classes = None,
    unknown_value: UnknownValue = None,
    as_json: AsJson = False,
) -> None:
    """Add more scans, masks or both."""
    from evidential_seg.cli.progress import track

    project, names = evidential_seg.Project.open(path), class_names("classes", classes)
    added = project.add(
        images, labels, classes=names, unknown_value=unknown_value, answers=answers, track=track
    )
    _report_added(added, project.status(), as_json)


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
    _say_contents(overview)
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


def classes(
    path: ProjectPath,
    add: Annotated[str | None, typer.Option(metavar="3=NAME,...", help="Add classes.")] = None,
    rename: Annotated[str | None, typer.Option(metavar="CLASS=NAME,...", help="Rename classes.")] = None,
    colour: Annotated[str | None, typer.Option(metavar="CLASS=#RRGGBB,...", help="Recolour classes.")] = None,
    keep_all_pieces: Annotated[
        str, typer.Option(metavar="CLASS,...", help="Never cut to the largest piece.")
    ] = "",
    auto_pieces: Annotated[str, typer.Option(metavar="CLASS,...", help="Undo --keep-all-pieces.")] = "",
    as_json: AsJson = False,
) -> None:
    """List or change the classes. CLASS is a value or a name."""
    table = evidential_seg.Project.open(path).classes
    names = pairs("rename", rename, "1=liver") if rename else {}
    colours = pairs("colour", colour, "1=#e69f00") if colour else {}
    for value, name in class_names("add", add).items():
        table.add(name, value)
    for key, name in names.items():
        table.rename(key, name)
    for key, code in colours.items():
        table.recolour(key, code)
    for key in items(keep_all_pieces):
        table.keep_all_pieces(key)
    for key in items(auto_pieces):
        table.keep_all_pieces(key, keep=False)
    if as_json:
        say_json(table.all())
        return
    rows = ((c.value, c.name, c.colour, "all" if c.keep_all_pieces else "auto") for c in table.all())
    say_table(("value", "name", "colour", "pieces"), rows)


def regions(
    path: ProjectPath,
    add: Annotated[
        str | None, typer.Option(metavar="WT=1+2+4,...", help="Define regions, by class value or name.")
    ] = None,
    remove: Annotated[str, typer.Option(metavar="NAME,...", help="Remove regions.")] = "",
    as_json: AsJson = False,
) -> None:
    """List or change the regions: unions of classes that are scored and measured."""
    project = evidential_seg.Project.open(path)
    for name, parts in ({} if add is None else unions("add", add)).items():
        project.regions.define(name, parts)
    for name in items(remove):
        project.regions.remove(name)
    table = project.regions.all()
    if as_json:
        say_json(table)
        return
    names = {label.value: label.name for label in project.classes.all()}
    rows = ((name, " + ".join(names[value] for value in values)) for name, values in table.items())
    say_table(("region", "classes"), rows)


def relink(
    path: ProjectPath,
    folder: Annotated[Path, typer.Argument(help="Where the scans are now.")],
    as_json: AsJson = False,
) -> None:
    """Find the scans again after their folder has moved."""
    relinked = evidential_seg.Project.open(path).relink(folder)
    if as_json:
        say_json(relinked)
    else:
        say(f"Relinked {counted(len(relinked.cases), 'case')}; {len(relinked.problems)} still missing.")
    conclude(relinked.problems)


def remove(path: ProjectPath, names: Names, as_json: AsJson = False) -> None:
    """Take cases out. Their scans and annotations stay on disk, and return if they are added again."""
    _for_each(evidential_seg.Project.open(path).remove, names, "Removed", as_json)


def dismiss(path: ProjectPath, names: Names, as_json: AsJson = False) -> None:
    """Stop listing the problems of files that could not be added."""
    _for_each(evidential_seg.Project.open(path).dismiss, names, "Dismissed", as_json)


def confirm(path: ProjectPath, names: Names, as_json: AsJson = False) -> None:
    """Say that annotations still fit their changed scans, so that they are trained on again."""
    _for_each(evidential_seg.Project.open(path).confirm, names, "Confirmed", as_json)


def _for_each(action: Callable[[str], None], names: list[str], verb: str, as_json: bool) -> None:
    done, problems = [], []
    for name in names:
        try:
            action(name)
            done.append(name)
        except UserError as error:
            if len(names) == 1:
                raise
            problems.append(Problem.of(name, error))
    if as_json:
        say_json({"cases": done, "problems": problems})
    else:
        say(f"{verb} {', '.join(done) or 'nothing'}.")
    conclude(problems)


def _report_added(added: "Added", overview: "Overview", as_json: bool) -> None:
    if as_json:
        say_json(added)
    else:
        say(f"Added {counted(len(added.cases), 'case')} and {counted(len(added.masks), 'mask')}.")
        _say_pairing(added.pairing)
        _say_contents(overview)
    conclude(added.problems, added.notices)


def _say_pairing(pairing: Sequence["Pair"]) -> None:
    """Every mask is listed, since a wrong pair would be trained on."""
    bare = [pair for pair in pairing if not pair.masks]
    shown = [*(pair for pair in pairing if pair.masks), *bare[:_BARE_SHOWN]]
    if shown:
        say()
        home = _common_folder([source.path for pair in shown for source in (*pair.scans, *pair.masks)])
        rows = ((pair.case, _files(pair.scans, home), _files(pair.masks, home)) for pair in shown)
        say_table(("case", "scan", "mask"), rows)
        if bare[_BARE_SHOWN:]:
            say(f"and {len(bare) - _BARE_SHOWN} more without a mask (--json lists all)")
        say()


def _common_folder(paths: Sequence[Path]) -> Path | None:
    homes = paths[0].parents[:-1]
    return next((home for home in homes if all(home in path.parents for path in paths)), None)


def _files(sources: Sequence[Source], home: Path | None) -> str:
    """A file's folder is named only where it differs from the last one's."""
    files = {source.first_file: len(source.members) for source in sources}
    names, folder = [], None
    for file, count in files.items():
        name = file.name if file.parent == folder else str(file.relative_to(home) if home else file)
        names.append(f"{name} ({count} files)" if count > 1 else name)
        folder = file.parent
    return listed(names, _FILES_SHOWN)


def _say_contents(overview: "Overview") -> None:
    states: Counter[str] = Counter(case.annotation for case in overview.cases)
    words = {"complete": "complete", "partial": "partial", "draft": "draft", "none": "not annotated"}
    tally = ", ".join(f"{states[state]} {word}" for state, word in words.items() if states[state])
    predicted = sum(case.predicted_by is not None for case in overview.cases)
    classes = [f"{label.value}={label.name}" for label in overview.classes]
    say(f"Project:  {overview.path}")
    say(f"Cases:    {len(overview.cases)} ({tally or 'none yet'}); {predicted} predicted")
    if aside := [case.name for case in overview.cases if case.validation]:
        say(f"Aside:    {listed(aside, _BARE_SHOWN)} (for validation)")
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
