"""Starting a job in a process of its own, which outlives the one that starts it."""

import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidential_seg.jobs.command import LAUNCH_FILE, MEETINGS, Launch
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import HEARTBEAT_FILE, PROCESS_FILE, heartbeat, record_process
from evidential_seg.jobs.log import EventLog
from evidential_seg.jobs.slurm import SLURM_FOLDER
from evidential_seg.jobs.submitting import SbatchOptions, check_submission, submit
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.events import Ended, Event, Queued, Started
from evidential_seg.specs.records import write_record
from evidential_seg.specs.tasks import Task, TaskFile


@dataclass(frozen=True)
class Interpreter:
    """What runs the engine, and where. By default, one process of this Python with this environment."""

    python: str | Path = sys.executable
    environment: Mapping[str, str] | None = None
    """Not under Slurm, whose jobs get this process's."""
    gpus: int = 1
    """Processes on each machine, with one GPU each unless the device is the CPU."""
    nodes: int = 1
    slurm: SbatchOptions | None = None
    """Jobs go through Slurm unless this is None."""

    def __post_init__(self) -> None:
        for name, number in (("gpus", self.gpus), ("nodes", self.nodes)):
            if not isinstance(number, int) or number < 1:
                raise UserError(f"A job cannot run on {number!r} {name}.", "Give a whole number from 1 up.")


def start(
    folder: Path,
    task: Task,
    interpreter: Interpreter,
    *,
    started: Started | None = None,
    remarks: Iterable[Event] = (),
) -> Job:
    """A folder that holds an ended job starts again with its files in place. `remarks` open the log."""
    python = shutil.which(interpreter.python)
    if python is None:
        raise UserError(f"There is no Python at {interpreter.python}.", "Name one that has Evidential Seg.")
    job, launch = Job(folder), Launch(gpus=interpreter.gpus, nodes=interpreter.nodes)
    events = [started or Started(), *remarks]
    if interpreter.slurm is not None:
        check_submission(folder, interpreter.slurm)
        events.append(Queued(waiting_for="Slurm"))
    elif launch.nodes > 1:
        events.append(Queued(waiting_for=f"`evseg join` on {launch.nodes - 1} more of the machines"))
    folder.mkdir(parents=True, exist_ok=True)
    log = EventLog(job.events_path)
    try:
        _prepare(job, task, log, events)
        if launch.is_shared:
            (folder / MEETINGS).mkdir(exist_ok=True)
        if launch.nodes > 1 and interpreter.slurm is None:
            write_record(folder / LAUNCH_FILE, launch)
    except OSError as error:
        (folder / HEARTBEAT_FILE).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()  # Only if nothing could be written.
        raise disk_trouble(error) from error
    if interpreter.slurm is not None:
        try:
            with heartbeat(folder):
                submit(folder, task, launch, Path(python).absolute(), interpreter.slurm)
        except UserError as error:
            log.append(Ended(outcome="failed", cause=error.cause, remedy=error.remedy))
            raise
        return job
    try:
        command = launch.command(Path(python).absolute(), folder)
        process = _spawn(job, command, launch.environment(interpreter.environment))
    except OSError as error:
        log.append(Ended(outcome="failed", cause=f"{python} did not start ({error}).", remedy="Check it."))
        return job
    with suppress(OSError):  # The heartbeat will do.
        record_process(folder, process.pid)
    threading.Thread(target=process.wait, daemon=True).start()
    return job


def _prepare(job: Job, task: Task, log: EventLog, events: Iterable[Event]) -> None:
    (job.folder / HEARTBEAT_FILE).touch()  # Speaks for the job until its process is known.
    write_record(job.task_path, TaskFile(task=task))
    job.poll(lambda event, status: None)  # The caller need not hear of earlier attempts.
    for path in (job.stop_path, job.pause_path, job.folder / PROCESS_FILE, job.folder / LAUNCH_FILE):
        path.unlink(missing_ok=True)
    job.output_path.write_bytes(b"")
    for name in (MEETINGS, SLURM_FOLDER):  # An earlier start that Slurm still holds cannot run without these.
        shutil.rmtree(job.folder / name, ignore_errors=True)
    for event in events:
        log.append(event)


def _spawn(job: Job, command: list[str], environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    with job.output_path.open("ab") as output:
        options: dict[str, Any] = {
            "env": environment,
            "stdin": subprocess.DEVNULL,
            "stdout": output,
            "stderr": output,
        }
        if sys.platform == "win32":
            apart = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
            try:
                return subprocess.Popen(
                    command, creationflags=apart | subprocess.CREATE_BREAKAWAY_FROM_JOB, **options
                )
            except PermissionError:  # Our own job object forbids leaving it.
                return subprocess.Popen(command, creationflags=apart, **options)
        return subprocess.Popen(command, start_new_session=True, **options)
