"""Writing a file so that readers see all of it or none."""

import os
import re
import socket
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_MACHINE = f"{zlib.crc32(socket.gethostname().encode()) % 2**16:04x}"
_PARTIAL = re.compile(r"\.partial-(?P<machine>[0-9a-f]{4})-(?P<pid>\d{1,9})-")
_ABANDONED_SECONDS = 24 * 3600
_PAUSES = tuple(0.01 * 2**attempt for attempt in range(9))  # Five seconds in all.


@contextmanager
def atomic_path(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields a hidden name with the same extension, and moves it to `path` if the block succeeds.

    `durable` also survives a power cut. Files that can be computed again do without it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:6]}-{path.name}")
    try:
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        patiently(lambda: partial.replace(path))
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(partial)):
            error.filename = str(path)  # A full disk names no file, and the hidden name means nothing.
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is being read, and to open one that is being replaced."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def remove_leftovers(folder: Path, *, recursive: bool = True) -> None:
    """Removes what killed writers left. One on another machine is taken for dead after a day."""
    import psutil

    for path in (folder.rglob if recursive else folder.glob)(".partial-*"):
        if writer := _PARTIAL.match(path.name):
            with suppress(OSError):
                dead = writer["machine"] == _MACHINE and not psutil.pid_exists(int(writer["pid"]))
                if dead or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
