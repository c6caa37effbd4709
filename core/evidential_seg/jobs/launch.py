"""Starting a job in a process of its own, which outlives the one that starts it."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import HEARTBEAT_FILE, PROCESS_FILE, record_process
from evidential_seg.jobs.log import EventLog
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.events import Ended, Event, Started
from evidential_seg.specs.records import write_record
from evidential_seg.specs.tasks import Task, TaskFile
from evidential_seg.specs.version import VERSION

_ENVIRONMENT_DEFAULTS = {
    # glibc would hand large buffers back to the system after each step, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": "2147483648",
    "MALLOC_TRIM_THRESHOLD_": "4294967296",
    # Threads that spin while they wait make a step 20 times slower as soon as a viewer wants a core too.
    "GOMP_SPINCOUNT": "3000",
    "KMP_BLOCKTIME": "0",
    "PYTORCH_ENABLE_MPS_FALLBACK": "1",
    "PYTHONFAULTHANDLER": "1",
    "PYTHONIOENCODING": "utf-8",
}


@dataclass(frozen=True)
class Interpreter:
    """The Python that runs the engine. By default, this one with this process's environment."""

    python: str | Path = sys.executable
    environment: Mapping[str, str] | None = None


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
    job = Job(folder)
    folder.mkdir(parents=True, exist_ok=True)
    log = EventLog(job.events_path)
    try:
        _prepare(job, task, log, (started or Started(), *remarks))
    except OSError as error:
        (folder / HEARTBEAT_FILE).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()  # Only if nothing could be written.
        raise disk_trouble(error) from error
    try:
        process = _spawn(job, Path(python).absolute(), interpreter.environment)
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
    job.stop_path.unlink(missing_ok=True)
    (job.folder / PROCESS_FILE).unlink(missing_ok=True)
    for event in events:
        log.append(event)


def _spawn(job: Job, python: Path, environment: Mapping[str, str] | None) -> "subprocess.Popen[bytes]":
    # -P keeps a stray .py file in the working folder from being imported.
    command = [str(python), "-P", "-m", "evidential_seg.worker", str(job.folder), VERSION]
    with job.output_path.open("wb") as output:
        options: dict[str, Any] = {
            "env": {**_ENVIRONMENT_DEFAULTS, **(os.environ if environment is None else environment)},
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
