import os
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest

from EvidentialSegLib.install import dependencies
from tests.slicer_extension.wheels import write_wheel


@pytest.fixture
def wheels(desktop, monkeypatch, tmp_path):
    """The only index that pip sees. It installs into an empty environment that stands for Slicer's."""
    home = tmp_path / "slicer"
    venv.create(home)
    desktop.python = str(home)
    monkeypatch.syspath_prepend(next(home.rglob("site-packages")))
    desktop.environment = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": (tmp_path / "index").as_uri()}
    desktop.environment["PIP_CONFIG_FILE"] = os.devnull
    return tmp_path / "index"


def test_the_module_asks_first_and_then_opens(start_module, desktop, wheels, monkeypatch):
    write_wheel(wheels, "small", "2.0")
    monkeypatch.setattr(dependencies, "CORE", (*dependencies.CORE, "small>=2"))
    user, desktop.agrees = start_module(), False
    assert user.module.gate.panel is None and not desktop.questions
    user.press("Install…")
    assert user.module.gate.panel is None
    assert "small>=2" in desktop.questions[0] and "pydantic" not in desktop.questions[0]
    desktop.agrees = True
    user.press("Install…")
    assert user.module.gate.panel and metadata.version("small") == "2.0"


def test_numpy_is_never_replaced(desktop, wheels):
    write_wheel(wheels, "greedy", "1.0", requires=["numpy>=99"])
    write_wheel(wheels, "numpy", "99.0")
    assert not dependencies.ensure(["greedy"], "A test")
    assert desktop.errors and metadata.version("numpy") != "99.0"


def test_the_versions_are_the_distributions():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text(encoding="utf-8"))
    added = {*dependencies.CORE, *dependencies.DICOM_SEG, *dependencies.REPORT}
    assert added <= set(project["project"]["dependencies"])
