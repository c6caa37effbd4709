"""The whole check: versions, the engine, and what napari needs."""

import os
import platform
import sys

from evidential_seg.jobs.command import Launch
from evidential_seg.specs.base import Spec
from evidential_seg.specs.probe import Probe
from evidential_seg.specs.version import VERSION, installed_version
from evidential_seg.workbench.doctor.asking import Finding, NoAnswerError, ask
from evidential_seg.workbench.doctor.gpus import Driver, gpu_findings, nvidia_driver

_LIBRARIES = ("torch", "numpy", "SimpleITK", "nibabel", "napari")
_BINDINGS = ("PySide6-Essentials", "PyQt6", "PyQt5")
_NAME_THE_BINDING = "import qtpy, qtpy.QtWidgets; print(qtpy.API_NAME, qtpy.QT_VERSION)"
_REACH_THE_DISPLAY = "from qtpy.QtWidgets import QApplication; QApplication([])"
_MEND_QT = "On Linux, Qt needs system libraries such as libegl1 and libxcb-cursor0. Else install it again."


class Checkup(Spec):
    versions: dict[str, str | None]
    python: str
    system: str
    cuda: str | None
    driver: Driver | None
    device: str | None
    precision: str | None
    qt: str | None
    can_train: bool
    """With the device `auto`."""
    findings: list[Finding]


def check_installation() -> Checkup:
    findings: list[Finding] = []
    driver, probe = nvidia_driver(), None
    try:
        probe = _probe()
        findings += gpu_findings(probe, driver)
    except NoAnswerError as error:
        remedy = f"Install torch again for {sys.executable}, or Evidential Seg into a new environment."
        findings.append(Finding(cause=f"The engine does not start: {error}.", remedy=remedy))
    qt, qt_findings = _qt()
    own = {"Evidential Seg": VERSION, "Python": platform.python_version()}
    return Checkup(
        versions={**own, **{name: installed_version(name) for name in _LIBRARIES}},
        python=sys.executable,
        system=platform.platform(),
        cuda=probe.cuda if probe else None,
        driver=driver,
        device=probe.device if probe else None,
        precision=probe.precision if probe else None,
        qt=qt,
        can_train=probe is not None and not probe.failure,
        findings=findings + qt_findings,
    )


def _probe() -> Probe:
    command = [sys.executable, "-P", "-m", "evidential_seg.worker.probe"]
    return Probe.model_validate_json(ask(command, Launch(gpus=1, nodes=1).environment())[-1])


def _qt() -> tuple[str | None, list[Finding]]:
    """The binding that napari would use. Only napari needs one."""
    try:
        binding = ask([sys.executable, "-P", "-c", _NAME_THE_BINDING])[-1]
    except NoAnswerError as error:
        if not any(map(installed_version, _BINDINGS)):
            cause = "There is no Qt binding, so napari cannot open. The command line needs none."
            return None, [Finding(cause=cause, remedy='For napari, run `pip install "napari[pyside6]"`.')]
        return None, [Finding(cause=f"The Qt binding does not load: {error}.", remedy=_MEND_QT)]
    return binding, _display_findings() if sys.platform == "linux" else []


def _display_findings() -> list[Finding]:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        cause = "There is no display, so napari cannot open. The command line needs none."
        return [Finding(cause=cause, remedy="For napari, open the project on a desktop.")]
    try:
        ask([sys.executable, "-P", "-c", _REACH_THE_DISPLAY])
    except NoAnswerError as error:
        return [Finding(cause=f"Qt cannot open a window: {error}.", remedy=f"Check the display. {_MEND_QT}")]
    return []
