"""Running a program that may be broken, and what to say about it."""

import subprocess
from collections.abc import Mapping, Sequence

from evidential_seg.specs.base import Spec

_PATIENCE_SECONDS = 180


class Finding(Spec):
    cause: str
    remedy: str


class NoAnswerError(Exception):
    """Its text is the program's own complaint, with no full stop."""


def ask(command: Sequence[str], environment: Mapping[str, str] | None = None) -> list[str]:
    """The lines that the program prints."""
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise NoAnswerError(f"no answer in {_PATIENCE_SECONDS} seconds") from error
    except OSError as error:
        raise NoAnswerError(error.strerror) from error
    if done.returncode:
        complaint = done.stderr.strip() or done.stdout.strip() or f"exit code {done.returncode}"
        # A traceback ends with its cause. Qt and nvidia-smi begin with theirs.
        raise NoAnswerError(complaint.splitlines()[-1 if "Traceback" in complaint else 0].rstrip("."))
    return done.stdout.strip().splitlines()
