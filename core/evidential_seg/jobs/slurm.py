"""Asking Slurm about a job that was handed to it."""

import os
import subprocess
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.records import read_record, write_record

SLURM_FOLDER = "slurm"
_RECORD = "job.json"
_ASK_EVERY_SECONDS = 10
"""Panels look several times a second, and a cluster's controller serves everyone."""
_ANSWER_SECONDS = 5


@dataclass(frozen=True)
class Standing:
    """`state` is Slurm's own word, and empty once the job has left the queue."""

    state: str = ""
    reason: str = ""


class Submission(Spec):
    number: str
    name: str = Field(pattern=r"^evseg-\w+$")
    """Slurm is asked by this, since numbers are reused and differ between clusters."""
    folder: str

    @classmethod
    def of(cls, folder: Path) -> "Submission | None":
        return read_record(folder / SLURM_FOLDER / _RECORD, cls)

    def record(self) -> None:
        write_record(Path(self.folder) / SLURM_FOLDER / _RECORD, self)

    def standing(self, folder: Path) -> Standing | None:
        """None if Slurm cannot be asked from here."""
        if not os.path.exists(self.folder):  # noqa: PTH110  Path.exists raises on a forbidden folder.
            return None
        if not folder.samefile(self.folder):  # A copy must not pass for the job.
            return Standing()
        return _ask(self.name, time.monotonic() // _ASK_EVERY_SECONDS)

    def cancel(self, folder: Path) -> bool:
        """False if Slurm does not have the job, or cannot be reached."""
        standing = self.standing(folder)
        return bool(standing and standing.state) and _call("scancel", f"--name={self.name}") is not None


@lru_cache(maxsize=8)
def _ask(name: str, period: float) -> Standing | None:
    answer = _call("squeue", "--all", "--noheader", f"--name={name}", "--format=%T %r")
    if answer is None:
        return None
    state, _, reason = answer.strip().partition(" ")
    return Standing(state, "" if reason == "None" else reason)


def _call(*command: str) -> str | None:
    # A user's own default filters would hide the job.
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))
    }
    try:
        return subprocess.run(
            command, env=plain, capture_output=True, text=True, timeout=_ANSWER_SECONDS, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
