"""Installs the last commit into new environments outside the checkout, and uses each one.

    python -m benchmarks.clean_install [server] [desktop] [slicer]

server: a wheel, with no Qt. desktop: a git URL, with Qt; it needs a display.
slicer: the archive on slicer-core, with no torch, and its wheel in an engine that has no viewer.
"""

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from uv import find_uv_bin

from run import PROGRAMS, ROOT, TESTED_TORCH

HERE = Path(__file__).parent
# What the desktop application brings, and what the tests' stand-ins for it need.
_SLICER_HAS = ("numpy", "scipy", "SimpleITK", "pydicom", "pillow", "packaging")
_STAND_INS_NEED = ("PySide6-Essentials", "pytest")
_SHORT = ("--steps", "20")


class Machine:
    """A folder with a clone in it, where nothing of this checkout or its environment is on a path."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.clone = folder, folder / "clone"
        self._environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self._environment |= {
            "XDG_DATA_HOME": str(folder / "data"),
            "NAPARI_CONFIG": str(folder / "napari.yaml"),
        }
        self.run("git", "clone", "--quiet", ROOT, self.clone)

    def run(self, *command: str | Path, code: int = 0) -> str:
        """Returns the standard output, or of a command that is meant to fail, the standard error."""
        done = subprocess.run(command, cwd=self.folder, env=self._environment, capture_output=True, text=True)
        if done.returncode != code:
            sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stderr if code else done.stdout

    def install(self, name: str, *requirements: str | Path) -> Path:
        """Returns the new environment's folder of programs."""
        self.run(find_uv_bin(), "venv", "--no-project", "--python", sys.executable, name)
        self.run(find_uv_bin(), "pip", "install", "--python", name, *requirements)
        return self.folder / name / PROGRAMS.name

    def demo(self, programs: Path) -> Path:
        """Returns the project that it trained."""
        folder = programs.parent / "demo"
        assert "Mean Dice" in self.run(programs / "evseg", "demo", folder, *_SHORT)
        assert (folder / "demo.png").exists()
        return folder / "synthetic-project"


def server(machine: Machine) -> None:
    from evidential_seg.workbench.exporting import FORMATS

    machine.run(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", "dist", machine.clone)
    (wheel,) = machine.folder.glob("dist/*.whl")
    programs = machine.install("server", TESTED_TORCH, wheel)
    _check_nothing_is_left_out(machine, next(programs.parent.rglob("site-packages")))
    evseg = programs / "evseg"
    checkup = json.loads(machine.run(evseg, "doctor", "--json"))
    assert checkup["qt"] is None and "no Qt binding" in checkup["findings"][-1]["cause"], checkup
    project = machine.demo(programs)
    for command in ("status", "next", "runs", "report"):
        machine.run(evseg, command, project)
    for kind in FORMATS.keys() - {"dicom-seg"}:  # The demo's scans are not DICOM.
        machine.run(evseg, "export", project, "--to", kind, "--out", f"exported/{kind}")
    (refusal,) = machine.run(evseg, "view", project, code=1).splitlines()
    assert "no Qt binding" in refusal


def desktop(machine: Machine) -> None:
    programs = machine.install(
        "desktop", TESTED_TORCH, f"napari-evidential-seg[qt] @ git+{machine.clone.as_uri()}"
    )
    assert json.loads(machine.run(programs / "evseg", "doctor", "--json"))["qt"]
    assert "napari-evidential-seg" in machine.run(programs / "napari", "--info")
    machine.run(programs / "python", "-I", HERE / "in_napari.py", machine.demo(programs))


def slicer(machine: Machine) -> None:
    archive = machine.run(sys.executable, machine.clone / "slicer_extension/build_archive.py", "archive")
    shutil.unpack_archive(archive.strip(), machine.folder / "unzipped")
    module = machine.folder / "unzipped" / "EvidentialSeg"
    (machine.folder / "viewer.txt").write_text("napari\nmagicgui\nqtpy\n", encoding="utf-8")
    engine = machine.install("engine", TESTED_TORCH, "--excludes", "viewer.txt", *module.rglob("*.whl"))
    machine.run(engine / "python", "-I", HERE / "in_engine.py")

    settings = tomllib.loads((machine.clone / "pyproject.toml").read_text(encoding="utf-8"))
    (core,) = (each for each in settings["project"]["optional-dependencies"]["dev"] if "slicer-core" in each)
    added = runpy.run_path(str(module / "EvidentialSegLib/install/dependencies.py"))["CORE"]
    programs = machine.install("slicer", core, *_SLICER_HAS, *_STAND_INS_NEED, *added)
    shutil.copytree(machine.clone / "tests", module.parent / "tests")
    told = machine.run(programs / "python", "-I", HERE / "in_slicer.py", module, engine / "python")
    assert "Test passed" in told


def _check_nothing_is_left_out(machine: Machine, installed: Path) -> None:
    listed = machine.run("git", "-C", machine.clone, "ls-files", "core", "napari_evidential_seg").splitlines()
    missing = [name for name in listed if not (installed / name.removeprefix("core/")).exists()]
    assert not missing, f"the wheel lacks {missing}"


def main() -> None:
    checks = {check.__name__: check for check in (server, desktop, slicer)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="CHECK", help="default: all three")
    names = parser.parse_args().names or list(checks)
    if unknown := set(names) - checks.keys():
        parser.error(f"there is no check {unknown.pop()!r}; choose from {', '.join(checks)}")
    with tempfile.TemporaryDirectory(prefix="clean install ") as folder:
        machine = Machine(Path(folder).resolve())
        for name in names:
            start = time.monotonic()
            checks[name](machine)
            print(f"{name}: passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
