"""Choosing the machines that a job runs on."""

from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import ProjectPath
from evidential_seg.cli.output import say

if TYPE_CHECKING:
    from evidential_seg.jobs.launch import Interpreter

Gpus = Annotated[int, typer.Option(metavar="N", help="GPUs to use on each machine.")]
Nodes = Annotated[int, typer.Option(metavar="N", help="Machines. Without --slurm, see `evseg join`.")]
Slurm = Annotated[bool, typer.Option("--slurm", help="Run as a Slurm job.")]
Sbatch = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="An sbatch option, such as partition=gpu. Implies --slurm."),
]


def interpreter_for(gpus: int, nodes: int, slurm: bool, sbatch: list[str] | None) -> "Interpreter":
    from evidential_seg.jobs.launch import Interpreter

    parts = (text.removeprefix("--").partition("=") for text in sbatch or ())
    options: dict[str, str | bool] = {name: value if equals else True for name, equals, value in parts}
    return Interpreter(gpus=gpus, nodes=nodes, slurm=options if slurm or options else None)


def join(path: ProjectPath) -> None:
    """Add this machine to a job that was started with --nodes on another."""
    from evidential_seg.jobs import node

    job = node.join(evidential_seg.Project.open(path).live_job())
    say(f"The job {job.status().state}.")
