"""The command that opens napari."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

import evidential_seg


def view(
    path: Annotated[Path | None, typer.Argument(metavar="[PROJECT]", help="The project's folder.")] = None,
) -> None:
    """Open napari with the Evidential Seg panel."""
    project = [str(evidential_seg.Project.open(path).root)] if path else []
    # By name, since the core imports no viewer.
    raise typer.Exit(subprocess.call([sys.executable, "-P", "-m", "napari_evidential_seg", *project]))
