import os
import sys

import pytest


@pytest.fixture(scope="module")
def viewer(qapp):
    import napari

    viewer = napari.Viewer()
    yield viewer
    viewer.close()


@pytest.fixture
def user(viewer, qtbot):
    """A new panel in the module's viewer. `qtbot` fails the test on any exception in the event loop."""
    from tests.napari_evidential_seg.user import User

    user = User(viewer)
    yield user
    if user.session.project:
        user.session.project.stop(force=True)
    if user.panel.parent():
        viewer.window.remove_dock_widget(user.panel)
    viewer.layers.clear()
    viewer.dims.ndisplay = 2


@pytest.fixture(scope="module", autouse=True)
def display():
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("a viewer needs a display: use xvfb-run")
