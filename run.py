"""Runs the demo, the tests or the static checks from a checkout, after installing what they need in .venv.

python run.py demo [OPTIONS]  |  python run.py test [PYTEST OPTIONS]  |  python run.py check
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
TESTED_TORCH = "torch==2.13.0"
# A virtual screen, software OpenGL, and what Qt needs to open a window on it.
DEBIAN_PACKAGES = """
    xvfb xauth xdotool libgl1 libegl1 libgl1-mesa-dri libglx-mesa0 libglib2.0-0 libxkbcommon-x11-0
    libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
    libxcb-shape0 libxcb-xinerama0 libdbus-1-3 libfontconfig1 fonts-dejavu-core
"""
# These bring services with them, so a developer's machine is left without. Their tests are then skipped.
CI_PACKAGES = "slurm-wlm munge rsync"


def call(*command: str | Path, folder: Path | None = ROOT) -> None:
    if code := subprocess.call(command, cwd=folder):
        sys.exit(code)


def install(requirement: str) -> None:
    """Does nothing if it was done since pyproject.toml last changed."""
    digest = hashlib.sha256(requirement.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed-{digest[:12]}"
    if stamp.exists():
        return
    print(f"Installing into {ENVIRONMENT}. The first time takes a few minutes.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    call(PROGRAMS / "python", "-m", "pip", "install", "--quiet", TESTED_TORCH, "--editable", requirement)
    stamp.touch()


def install_debian_packages() -> None:
    packages = DEBIAN_PACKAGES.split() + (CI_PACKAGES.split() if os.environ.get("CI") else [])
    if not shutil.which("apt-get"):
        return
    check = ["apt-get", "--simulate", "--no-upgrade", "--no-install-recommends", "install", *packages]
    simulated = subprocess.run(check, capture_output=True, text=True)
    if simulated.returncode or "\nInst " in simulated.stdout:
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        call(*apt, "update", "-qq")
        call(*apt, "install", "-qq", "--no-install-recommends", *packages)


def demo(*options: str) -> None:
    install(".[qt]" if "--view" in options else ".")
    call(PROGRAMS / "evseg", "demo", *options, folder=None)


def test(*options: str) -> None:
    install_debian_packages()
    install(".[dev]")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24"] if shutil.which("xvfb-run") else []
    # The tests' networks are too small to keep two threads busy.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    call(*screen, PROGRAMS / "python", "-m", "pytest", "--numprocesses=2", "--dist=loadgroup", *options)


def check() -> None:
    install(".[dev]")
    call(PROGRAMS / "ruff", "check")
    call(PROGRAMS / "ruff", "format", "--check")
    call(PROGRAMS / "mypy")
    call(PROGRAMS / "lint-imports")


if __name__ == "__main__":
    actions = {action.__name__: action for action in (demo, test, check)}
    if len(sys.argv) < 2 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    actions[sys.argv[1]](*sys.argv[2:])
