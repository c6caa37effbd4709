"""Everything that these fixtures put on `slicer` or in `sys.modules` is taken off again after each test."""

import sys

import pytest

slicer = pytest.importorskip("slicer", reason="slicer-core is not installed")


@pytest.fixture
def app(monkeypatch):
    from tests.slicer_extension.headless import Application

    application = Application()
    monkeypatch.setattr(slicer, "mrmlScene", application.scene, raising=False)
    monkeypatch.setattr(slicer, "modules", application.modules, raising=False)
    yield application
    for screen in application.screens.values():
        screen.group.SetMRMLDisplayableNode(None)
        screen.window.Finalize()


@pytest.fixture
def desktop(app, qtbot, monkeypatch, tmp_path):
    from tests.slicer_extension.desktop import Desktop

    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "my home"))
    return Desktop(monkeypatch, tmp_path)


@pytest.fixture
def start_module(desktop):
    """Opens the module as Slicer does. By default, the engine is the Python that runs the tests."""
    import qt

    import EvidentialSeg
    from EvidentialSegLib.panel.engine_box import PYTHON_SETTING
    from tests.slicer_extension.user import User

    users = []

    def start(has_engine=True):
        if has_engine:
            desktop.settings.setValue(PYTHON_SETTING, sys.executable)
        parent = qt.QWidget()
        qt.QVBoxLayout(parent)
        module = EvidentialSeg.EvidentialSegWidget(parent)
        module.setup()
        parent.resize(460, 640)
        parent.show()
        module.enter()
        users.append(User(module, desktop))
        return users[-1]

    yield start
    for each in users:
        if (panel := each.module.gate.panel) and panel.session.project:
            panel.session.project.stop(force=True)
        each.module.cleanup()
        each.window.close()
        each.window.deleteLater()


@pytest.fixture
def user(start_module):
    return start_module()
