"""The command that hands results on."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath
from evidential_seg.cli.output import conclude, counted, say, say_json


def export(
    path: ProjectPath,
    to: Annotated[str, typer.Option(metavar="nifti|seg-nrrd|model", help="What to write.")],
    out: Annotated[Path, typer.Option(help="A folder, or for the model also a .safetensors file.")],
    as_json: AsJson = False,
) -> None:
    """Write each case's complete annotation or else its prediction, or the latest model."""
    from evidential_seg.cli.progress import track

    result = evidential_seg.Project.open(path).export(to, out, track=track)
    if as_json:
        say_json(result)
    elif to == "model":
        say(f"Exported the model to {result.out}")
    else:
        tally = ", ".join(f"{count} {state}" for state, count in Counter(result.cases.values()).items())
        say(f"Exported {counted(len(result.cases), 'mask')} ({tally or 'none'}) to {result.out}")
    conclude(result.problems, result.notices)
