"""The few packages that the module adds to Slicer's Python. It replaces none of Slicer's own."""

import importlib
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

import slicer
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CORE = (
    "filelock>=3.13",
    "h5py>=3.10",
    "isal>=1.6",
    "nibabel>=5.2",
    "psutil>=5.9",
    "psygnal>=0.11",
    "pydantic>=2.7",
    "tifffile>=2023.9",
)
DICOM_SEG = ("highdicom>=0.28",)
REPORT = ("jinja2>=3.1", "matplotlib>=3.8")
UV = ("uv>=0.10",)


def missing(requirements: Iterable[str]) -> list[str]:
    installed = _installed()

    def is_met(requirement: Requirement) -> bool:
        version = installed.get(canonicalize_name(requirement.name))
        return version is not None and requirement.specifier.contains(version, prereleases=True)

    return [each for each in requirements if not is_met(Requirement(each))]


def ensure(requirements: Sequence[str], purpose: str) -> bool:
    """Asks before it installs. Whether all of them are there afterwards."""
    wanted = missing(requirements)
    question = (
        f"{purpose} needs these packages in Slicer's Python:\n\n{', '.join(wanted)}\n\n"
        "Download and install them now? No other package is changed."
    )
    if wanted and slicer.util.confirmOkCancelDisplay(question, windowTitle="Evidential Seg"):
        with tempfile.TemporaryDirectory() as folder:
            constraints = Path(folder, "constraints.txt")
            constraints.write_text("\n".join(_pins(wanted)), encoding="utf-8")
            try:
                slicer.util.pip_install([*wanted, "--only-binary", ":all:", "--constraint", str(constraints)])
            except subprocess.CalledProcessError:
                slicer.util.errorDisplay("pip failed; Slicer's log says why. Check the connection and retry.")
        importlib.invalidate_caches()
    return not missing(requirements)


def _installed() -> dict[str, str]:
    # Reversed, since the first on the path is the one that is imported.
    found = reversed([each for each in metadata.distributions() if each.name])
    return {canonicalize_name(each.name): each.version for each in found}


def _pins(wanted: Sequence[str]) -> list[str]:
    """Holds everything else where it is, so that pip fails rather than replace NumPy or SimpleITK."""
    free = {canonicalize_name(Requirement(each).name) for each in wanted}
    if "pydantic" in free:
        free.add(canonicalize_name("pydantic-core"))
    return [f"{name}==={version}" for name, version in _installed().items() if name not in free]
