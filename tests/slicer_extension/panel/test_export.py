from pathlib import Path

from evidential_seg.workbench.exporting import FORMATS
from PySide6 import QtGui

from EvidentialSegLib.install import dependencies


def test_the_report_opens_in_the_browser(user, project, desktop, monkeypatch):
    opened = []
    monkeypatch.setattr(QtGui.QDesktopServices, "openUrl", opened.append)
    user.session.open(project.root)
    user.press("Report")
    assert "synthetic_04" in Path(opened[0].toLocalFile()).read_text(encoding="utf-8")
    assert not desktop.questions and not user.errors


def test_packages_that_slicer_lacks_are_asked_for_first(user, project, desktop, monkeypatch):
    monkeypatch.setattr(dependencies, "REPORT", ("jinja2>=999",))
    monkeypatch.setattr(dependencies, "DICOM_SEG", ("highdicom>=999",))
    desktop.agrees = False
    user.session.open(project.root)
    user.choose(user.panel.export.format, FORMATS["dicom-seg"])
    user.press("Export…")
    user.press("Report")
    first, second = desktop.questions
    assert "highdicom" in first and "jinja2" in second and not (project.root / "report.html").exists()
