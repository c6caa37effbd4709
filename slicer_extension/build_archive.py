"""Packs the Slicer module with the core's source and the engine's wheel.

python slicer_extension/build_archive.py [FOLDER]    writes FOLDER/EvidentialSeg-VERSION.zip (default: dist)
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

EXTENSION = Path(__file__).resolve().parent
CHECKOUT = EXTENSION.parent
_NOT_FOR_SLICER = tuple(f"evidential_seg/{name}/" for name in ("engine", "worker", "cli"))
_LITTER = shutil.ignore_patterns("__pycache__", "*.egg-info")


def stage_core(folder: Path) -> str:
    """Fills `folder` with the wheel and its torch-free part, unpacked. Returns the version."""
    with tempfile.TemporaryDirectory() as scratch:
        # Built from a copy, as setuptools would pack whatever an earlier build left in the checkout.
        for name in ("core", "napari_evidential_seg"):
            shutil.copytree(CHECKOUT / name, Path(scratch, name), ignore=_LITTER)
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(CHECKOUT / name, scratch)
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--wheel-dir", folder, scratch], check=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as contents:
        core = [name for name in contents.namelist() if name.startswith("evidential_seg/")]
        contents.extractall(folder, [name for name in core if not name.startswith(_NOT_FOR_SLICER)])
    return wheel.name.split("-")[1]


def build_archive(folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        module = shutil.copytree(EXTENSION / "EvidentialSeg", Path(scratch, "EvidentialSeg"), ignore=_LITTER)
        shutil.copy(CHECKOUT / "LICENSE", module)
        version = stage_core(module / "Resources" / "Core")
        return Path(shutil.make_archive(str(folder.resolve() / f"EvidentialSeg-{version}"), "zip", scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=CHECKOUT / "dist")
    parser.add_argument("--core-only", action="store_true", help="only stage the core in FOLDER, for CMake")
    arguments = parser.parse_args()
    print((stage_core if arguments.core_only else build_archive)(arguments.folder))
