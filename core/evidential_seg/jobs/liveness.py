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


class ProcessRecord(Spec):
    host: str
    pid: int
    created: float


def record_process(folder: Path, pid: int) -> None:
    """Call before the process is waited for, while its id cannot be reused."""
    with suppress(psutil.NoSuchProcess):
        record = ProcessRecord(host=socket.gethostname(), pid=pid, created=psutil.Process(pid).create_time())
        write_record(folder / PROCESS_FILE, record)


def is_alive(folder: Path) -> bool:
    """The system is asked about a process on this machine. For any other, the heartbeat decides."""
    if record := _local_record(folder):
        with suppress(psutil.AccessDenied):
            return _runs_here(record, folder)
    try:
        return time.time() - (folder / HEARTBEAT_FILE).stat().st_mtime < SILENCE_SECONDS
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
        process = psutil.Process(record.pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        # Ids are reused. The start time tells processes apart, unless the clock was set since.
        return process.create_time() == record.created or str(folder) in process.cmdline()
    except psutil.NoSuchProcess:
        return False


@contextmanager
def heartbeat(folder: Path) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(OSError):
                (folder / HEARTBEAT_FILE).touch()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
