"""The commands that take scans and masks into a project."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, Images, ProjectPath, class_names, with_answers
from evidential_seg.cli.output import conclude, say, say_json, say_table
from evidential_seg.cli.status import say_contents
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

_BARE_SHOWN = 5
_FILES_SHOWN = 4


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


def _report_added(added: "Added", overview: "Overview", as_json: bool) -> None:
    if as_json:
        say_json(added)
    else:
        say(f"Added {counted(len(added.cases), 'case')} and {counted(len(added.masks), 'mask')}.")
        _say_pairing(added.pairing)
        say_contents(overview)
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
