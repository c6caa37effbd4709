"""The commands that mend or remove cases."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath
from evidential_seg.cli.output import conclude, say, say_json
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.wording import counted

Names = Annotated[list[str], typer.Argument(metavar="CASE...", help="Names, as `evseg status` shows them.")]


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
