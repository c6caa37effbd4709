"""The commands that hand results on."""

from pathlib import Path
from typing import Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath
from evidential_seg.cli.output import conclude, say, say_json


def export(
    path: ProjectPath,
    to: Annotated[
        str, typer.Option(metavar="FORMAT", help="nifti, seg-nrrd, dicom-seg, nnunet, csv or model.")
    ],
    out: Annotated[Path, typer.Option(help="A folder, or else a .csv or .safetensors file.")],
    as_json: AsJson = False,
) -> None:
    """Write each case's best mask and volumes, a dataset for nnU-Net, or the model."""
    from evidential_seg.cli.progress import track

    result = evidential_seg.Project.open(path).export(to, out, track=track)
    if as_json:
        say_json(result)
    else:
        say(result.describe())
    conclude(result.problems, result.notices)


def report(path: ProjectPath, as_json: AsJson = False) -> None:
    """Write PROJECT/report.html: the cohort, the training, quality, volumes and the most doubtful cases."""
    from evidential_seg.cli.progress import track

    result = evidential_seg.Project.open(path).report(track=track)
    if as_json:
        say_json(result)
    else:
        say(f"The report is {result.out}")
    conclude(result.problems)
