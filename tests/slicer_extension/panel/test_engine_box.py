import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from evidential_seg.specs.version import VERSION

from EvidentialSegLib.install import bundle
from tests.slicer_extension.wheels import write_wheel

TORCH = """
from types import SimpleNamespace as Space
__version__, cuda = "stand-in", Space(is_available=bool)
backends = Space(mps=cuda)
"""


@pytest.fixture
def bundle_engine(desktop, monkeypatch, tmp_path):
    """Puts a stand-in for the engine's wheel where an archive has it. Its torch is a stand-in too."""
    monkeypatch.setattr(bundle, "_BUNDLED", tmp_path / "the module")
    if sys.platform == "darwin":  # There the module names one release, which uv cannot download offline.
        monkeypatch.setattr("EvidentialSegLib.engine._PYTHON", sys.executable)
    desktop.environment = {
        "UV_OFFLINE": "1",
        "UV_NO_CACHE": "1",
        "PATH": str(Path(sys.executable).resolve().parent),
    }

    def put(release=VERSION, torch=TORCH, requires=("napari", "qtpy")):
        files = {"evidential_seg/specs/version.py": f"VERSION = {release!r}", "torch.py": torch}
        shutil.rmtree(tmp_path / "the module", ignore_errors=True)
        write_wheel(tmp_path / "the module", "napari-evidential-seg", release, files, requires)

    return put


def build(user):
    user.press("Build engine…")
    user.wait(lambda: user.panel.engine.preparation is None)


def test_nothing_trains_in_slicers_own_python(start_module, project):
    user = start_module(has_engine=False)
    user.press("Open folder…", project.root)
    user.press("Train")
    assert "engine is not set up" in user.errors[0] and not project.runs.all()
    assert user.session.interpreter.python != sys.executable


def test_one_button_builds_the_engine_without_a_viewer(start_module, desktop, bundle_engine, tmp_path):
    bundle_engine()
    user, desktop.agrees = start_module(has_engine=False), False
    build(user)
    assert desktop.questions and not (tmp_path / "my home").exists()
    desktop.agrees = True
    build(user)
    assert "torch stand-in" in user.panel.message.text
    remembered = start_module(has_engine=False).session.interpreter
    assert Path(remembered.python).is_relative_to(tmp_path / "my home")
    assert remembered.environment == {**os.environ, **desktop.environment}


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"release": "0.0.1"}, f"has Evidential Seg 0.0.1, but this module is {VERSION}"),
        ({"requires": ["out-of-reach"]}, "Installing torch failed"),
        ({"torch": "raise OSError('DLL load failed')"}, "DLL load failed"),
    ],
)
def test_a_bad_engine_is_explained_and_can_be_built_again(start_module, bundle_engine, fault, told):
    user = start_module(has_engine=False)
    bundle_engine(**fault)
    build(user)
    assert told in user.errors[0] and not user.panel.engine.is_ready
    bundle_engine()
    build(user)
    assert user.panel.engine.is_ready


def test_cancel_ends_the_build(start_module, bundle_engine, tmp_path):
    marker = tmp_path / "pid"
    bundle_engine(
        torch=f"import os, time; print(os.getpid(), file=open({str(marker)!r}, 'w')); time.sleep(60)"
    )
    user = start_module(has_engine=False)
    user.press("Build engine…")
    user.wait(lambda: marker.exists() and marker.read_text())
    user.press("Cancel")
    assert not psutil.pid_exists(int(marker.read_text())) and not user.panel.engine.is_ready


def test_a_named_python_is_checked(start_module, tmp_path):
    user = start_module(has_engine=False)
    (tmp_path / "notes.txt").write_text("no program")
    user.press("Use a Python…", tmp_path / "notes.txt")
    assert "does not start" in user.errors[0]
    user.press("Use a Python…", sys.executable)
    user.wait(lambda: user.panel.engine.is_ready)
    assert user.session.interpreter.python == Path(sys.executable)
