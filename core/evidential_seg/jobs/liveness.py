"""Telling whether a job's process still runs."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from evidential_seg.specs.base import Spec
from evidential_seg.specs.records import read_record, write_record

PROCESS_FILE = "process.json"
HEARTBEAT_FILE = "heartbeat"
_BEAT_SECONDS = 2.0
SILENCE_SECONDS = 90.0
"""Long enough for a network drive that caches file times."""
_LAUNCH_SECONDS = 10.0
"""How long a job counts as starting, should its launcher die before naming its process."""


class ProcessRecord(Spec):
    host: str
    pid: int
    created: float
    folder: str
    """A copy of the job's folder must not pass for the job."""


def record_process(folder: Path, pid: int) -> None:
    """Call before the process is waited for, while its id cannot be reused."""
    with suppress(psutil.NoSuchProcess):
        created = psutil.Process(pid).create_time()
        record = ProcessRecord(host=socket.gethostname(), pid=pid, created=created, folder=str(folder))
        write_record(folder / PROCESS_FILE, record)


def is_alive(folder: Path) -> bool:
    """The system is asked about a process on this machine. For any other, the heartbeat decides."""
    if record := _local_record(folder):
        with suppress(psutil.AccessDenied):
            return _runs_here(record, folder)
    return beat_within(folder, SILENCE_SECONDS if (folder / PROCESS_FILE).exists() else _LAUNCH_SECONDS)


def beat_within(folder: Path, seconds: float) -> bool:
    try:
        # A beat far in the future is from a wrong clock, and would keep a dead job alive until then.
        return -SILENCE_SECONDS < time.time() - (folder / HEARTBEAT_FILE).stat().st_mtime < seconds
    except FileNotFoundError:
        return False


def kill(folder: Path) -> bool:
    """False if the job has no process on this machine that we may end."""
    record = _local_record(folder)
    with suppress(psutil.Error):
        if record and _runs_here(record, folder):
            process = psutil.Process(record.pid)
            # On Windows, a virtual environment's Python is a launcher with the real one as its child.
            for each in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            return True
    return False


def _local_record(folder: Path) -> ProcessRecord | None:
    record = read_record(folder / PROCESS_FILE, ProcessRecord)
    return record if record and record.host == socket.gethostname() else None


def _runs_here(record: ProcessRecord, folder: Path) -> bool:
    try:
        if not folder.samefile(record.folder):
            return False
        process = psutil.Process(record.pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        # Ids are reused. The start time tells processes apart, unless the clock was set since.
        return process.create_time() == record.created or str(folder) in process.cmdline()
    except (psutil.NoSuchProcess, OSError):
        return False


@contextmanager
def heartbeat(folder: Path) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.is_set():
            with suppress(OSError):
                (folder / HEARTBEAT_FILE).touch()
            done.wait(_BEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
