"""Handing a job to Slurm, through submitit."""

import io
import math
import re
import shlex
import shutil
from collections.abc import Mapping
from contextlib import redirect_stderr
from importlib.util import find_spec
from pathlib import Path

from evidential_seg.jobs.command import Launch
from evidential_seg.jobs.node import run_in_slurm
from evidential_seg.jobs.slurm import SLURM_FOLDER, Submission
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.tasks import CompareTask, Task, TrainTask

SbatchOptions = Mapping[str, str | int | bool]
"""By their long names, such as `{"partition": "gpu", "exclusive": True}`."""

_OURS = (
    "array",
    "error",
    "job_name",
    "nodes",
    "ntasks",
    "ntasks_per_node",
    "output",
    "signal",
    "wait",
    "wrap",
)
_CORES_PER_GPU = 4
_GIGABYTES_PER_GPU = 16
_SPARE_MINUTES = 30
_OPEN_ENDED_MINUTES = 120


def check_submission(folder: Path, options: SbatchOptions) -> None:
    """Refuses what cannot work, before the job's folder is made."""
    for name, value in options.items():
        if not re.fullmatch(r"[a-z][a-z_-]+", name) or not str(value).isprintable():
            raise UserError(f"{name}={value!r} is no sbatch option.", "Give long names, as in partition=gpu.")
        if name.replace("-", "_") in _OURS:
            raise UserError(f"sbatch's {name} cannot be chosen.", "Leave it out. For nodes, give --nodes.")
    if re.search(r"[%\\]", str(folder)) or not str(folder).isprintable():
        raise UserError(
            f"Slurm cannot write its log under {folder}.", "Use a path without %, \\ or a line break."
        )
    if find_spec("submitit") is None:
        raise UserError("Slurm needs submitit, which is not installed.", "Run `pip install submitit`.")
    if not shutil.which("sbatch") or not shutil.which("srun"):
        raise UserError("Slurm's commands are not on the PATH.", "Start the job on the cluster's login node.")


def submit(folder: Path, task: Task, launch: Launch, python: Path, options: SbatchOptions) -> None:
    import submitit
    from submitit.core.utils import FailedJobError, FailedSubmissionError

    executor = submitit.SlurmExecutor(folder / SLURM_FOLDER, python=shlex.join([str(python), "-P"]))
    chosen = {name.replace("-", "_"): value for name, value in options.items()}
    executor.update_parameters(
        job_name=launch.name,
        nodes=launch.nodes,
        ntasks_per_node=1,
        wckey=None,
        stderr_to_stdout=True,
        # In Slurm 22.05, srun does not take this over from sbatch.
        setup=['export SRUN_CPUS_PER_TASK="${SLURM_CPUS_PER_TASK:-1}"'],
        additional_parameters=_defaults(task, launch, chosen) | chosen,
    )
    try:
        with redirect_stderr(io.StringIO()):  # submitit prints a refusal as well as raising it.
            number = executor.submit(run_in_slurm, folder, launch).job_id
    except (FailedJobError, FailedSubmissionError) as error:
        complaint = " ".join(str(error).replace("sbatch: error: ", "").split()).rstrip(".")
        raise UserError(
            f"Slurm refused the job: {complaint}.", "Change it with --sbatch NAME=VALUE."
        ) from error
    Submission(number=number, name=launch.name, folder=str(folder)).record()
    for link in (folder / SLURM_FOLDER).glob(".submission_file_*"):
        link.unlink()  # A project that holds a link is refused.


def _defaults(task: Task, launch: Launch, chosen: SbatchOptions) -> dict[str, str | int | bool]:
    """sbatch refuses two ways of asking for the same thing, so any of the user's replaces ours."""
    minutes = task.request.minutes if isinstance(task, TrainTask) else None
    defaults: dict[str, str | int | bool] = {
        "time": math.ceil(minutes) + _SPARE_MINUTES if minutes else _OPEN_ENDED_MINUTES
    }
    if "no_requeue" not in chosen:
        defaults["requeue"] = True
    if "cpus_per_gpu" not in chosen:
        defaults["cpus_per_task"] = _CORES_PER_GPU * launch.gpus
    if not chosen.keys() & {"mem_per_cpu", "mem_per_gpu"}:
        defaults["mem"] = f"{_GIGABYTES_PER_GPU * launch.gpus}G"
    if _device(task) != "cpu" and not any(n.startswith(("gres", "gpus")) for n in chosen):
        defaults["gres"] = f"gpu:{launch.gpus}"
    return defaults


def _device(task: Task) -> str:
    if isinstance(task, CompareTask):
        task = task.training
    return task.request.device if isinstance(task, TrainTask) else task.device
