"""The Python environment that holds torch. It lies outside Slicer, and uv builds it."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.version import VERSION

# Slicer for macOS is an Intel program, and so is its uv. torch exists only for Apple silicon.
_PYTHON = "cpython-3.12-macos-aarch64-none" if sys.platform == "darwin" else ">=3.11,<3.14"
_VIEWER_PACKAGES = ("napari", "magicgui", "qtpy")
_PROBE = """
import sys
try:
    from evidential_seg.specs.version import VERSION
except ImportError:
    sys.exit(f"{sys.executable} does not have Evidential Seg.")
if VERSION != sys.argv[1]:
    sys.exit(f"The engine has Evidential Seg {VERSION}, but this module is {sys.argv[1]}.")
import torch
gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
gpu = gpu or ("Apple GPU" if torch.backends.mps.is_available() else "no GPU")
print(f"Evidential Seg {VERSION}, torch {torch.__version__}, {gpu}")
"""

Step = tuple[str, Sequence[str | Path]]
"""What to tell the user, and the command."""


def default_folder() -> Path:
    """Shared by every Slicer of this user, and short enough for torch's deep paths on Windows."""
    return Path.home() / ".evidential-seg" / f"engine-{VERSION}"


class Preparation:
    """Commands that end with a checked interpreter. Nothing blocks: call `poll` until it is true.

    It uses no thread, since Slicer runs Python threads only while its main thread is in Python too.
    """

    def __init__(self, python: Path, steps: list[Step], log: Path, environment: Mapping[str, str]) -> None:
        self.python = python
        self.log = log
        self.steps = [*steps, ("Checking the engine", [python, "-I", "-c", _PROBE, VERSION])]
        self.done = 0
        self._environment = {**environment, "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8"}
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        self._process = self._launch()

    @property
    def title(self) -> str:
        return self.steps[min(self.done, len(self.steps) - 1)][0]

    def output(self, lines: int = 1) -> str:
        """The end of what the commands have printed."""
        text = self.log.read_text(encoding="utf-8", errors="replace")
        return " ".join(" ".join(text.strip().splitlines()[-lines:]).split())

    def poll(self) -> bool:
        """Whether the interpreter is ready. Raises `UserError` if a step failed."""
        code = self._process.poll()
        if code is None:
            return False
        if code:
            raise self._failure()
        self.done = min(self.done + 1, len(self.steps))
        if self.done < len(self.steps):
            self._process = self._launch()
        return self.done == len(self.steps)

    def cancel(self) -> None:
        if self._process.poll() is None:
            with suppress(psutil.Error):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    child.kill()
            self._process.kill()
            self._process.wait()

    def _launch(self) -> "subprocess.Popen[bytes]":
        command = [str(word) for word in self.steps[self.done][1]]
        with self.log.open("ab") as output:
            try:
                return subprocess.Popen(
                    command,
                    env=self._environment,
                    cwd=self.log.parent,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                raise UserError(
                    f"{command[0]} does not start: {error.strerror}.", "Name a Python program."
                ) from error

    def _failure(self) -> UserError:
        if self.done == len(self.steps) - 1:
            return UserError(
                f"That Python cannot run the engine. {self.output()}",
                f"Press Build engine, or name a Python that has napari-evidential-seg {VERSION}.",
            )
        return UserError(
            f"{self.title} failed. {self.output(4)}",
            f"Check the connection and the free disk space, and build again. The log is {self.log}.",
        )


def build(folder: Path, requirement: Sequence[str], environment: Mapping[str, str]) -> Preparation:
    """Installs `requirement` less the viewer. Building again goes on from what was downloaded."""
    from uv import find_uv_bin

    uv, home = find_uv_bin(), folder / "venv"
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "excluded.txt").write_text("\n".join(_VIEWER_PACKAGES), encoding="utf-8")
    # uv splits the value of --excludes at spaces, so the name is relative to the working folder.
    options = ["--torch-backend", "auto", "--excludes", "excluded.txt"]
    options += ["--reinstall-package", "napari-evidential-seg", "--compile-bytecode"]
    steps: list[Step] = [
        ("Getting Python", [uv, "venv", "--allow-existing", "--no-project", "--python", _PYTHON, home]),
        ("Installing torch", [uv, "pip", "install", "--python", python, *options, *requirement]),
    ]
    return Preparation(python, steps, folder / "build.log", environment)


def check(python: Path, folder: Path, environment: Mapping[str, str]) -> Preparation:
    """For an interpreter that the user names."""
    return Preparation(python, [], folder / "check.log", environment)
