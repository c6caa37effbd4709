"""Running and measuring `evseg` in a process of its own."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_EVSEG = (sys.executable, "-m", "evidential_seg")


def timed(*arguments: str | Path) -> tuple[bytes, float]:
    """What the command printed, and its wall time."""
    start = time.perf_counter()
    printed = subprocess.run([*_EVSEG, *arguments], stdout=subprocess.PIPE, check=True).stdout
    return printed, round(time.perf_counter() - start, 2)


def evseg(*arguments: str | Path) -> tuple[Any, float]:
    printed, seconds = timed(*arguments, "--json")
    return json.loads(printed), seconds


def footprint(*arguments: str | Path) -> dict[str, float]:
    """Wall time, and the peak resident memory of the command or its engine, sampled every 20 ms."""
    start, peak = time.perf_counter(), 0
    command = psutil.Popen([*_EVSEG, *arguments], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, *(each.memory_info().rss for each in (command, *command.children(recursive=True)))
            )
        time.sleep(0.02)
    assert command.returncode == 0, arguments
    return {"seconds": round(time.perf_counter() - start, 2), "MB": round(peak / 1e6)}
