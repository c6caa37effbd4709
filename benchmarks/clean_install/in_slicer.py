"""in_slicer.py MODULE ENGINE: runs an unzipped module's self-test on stand-ins for the desktop."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import slicer
from PySide6.QtWidgets import QApplication


def main(module: Path, engine: str) -> None:
    assert not any(map(find_spec, ("torch", "napari", "evidential_seg")))
    sys.path[:0] = [str(module), str(module.parent)]
    from EvidentialSegLib.install import bundle

    bundle.add_core_to_path()
    from tests.slicer_extension.desktop import Desktop
    from tests.slicer_extension.headless import Application

    application = Application()
    slicer.mrmlScene, slicer.modules = application.scene, application.modules
    desktop = Desktop(pytest.MonkeyPatch(), module.parent)
    import qt

    from EvidentialSeg import EvidentialSegWidget
    from EvidentialSegLib import selftest
    from EvidentialSegLib.panel.engine_box import PYTHON_SETTING

    desktop.settings.setValue(PYTHON_SETTING, engine)
    parent = qt.QWidget()
    qt.QVBoxLayout(parent)
    widget = EvidentialSegWidget(parent)
    widget.setup()
    widget.enter()
    selftest.run(widget.gate.panel, print)
    widget.cleanup()


if __name__ == "__main__":
    screen = QApplication(["Slicer", "-platform", "offscreen"])
    main(Path(sys.argv[1]), sys.argv[2])
