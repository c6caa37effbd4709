import json
import os
import sys
from importlib import metadata

import pytest


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    """Stands for the driver's program, with a card that torch cannot reach."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")

    def answer(text, code=0):
        name, start = ("nvidia-smi.bat", "@echo off") if os.name == "nt" else ("nvidia-smi", "#!/bin/sh")
        (tmp_path / name).write_text(f"{start}\necho {text}\nexit {code}\n")
        (tmp_path / name).chmod(0o755)

    return answer


def test_it_names_the_device_and_a_card_that_torch_does_not_use(evseg, nvidia_smi):
    nvidia_smi("999.1.02, Tesla T4")
    checkup = json.loads(evseg("doctor", "--json").out)
    assert checkup["can_train"] and checkup["device"].startswith(("CPU", "Apple"))
    assert checkup["precision"] in ("bf16", "fp32") and checkup["qt"].startswith("PySide6 6.")
    assert checkup["versions"]["torch"] == metadata.version("torch")
    assert "Tesla T4" in checkup["findings"][0]["cause"]


def test_broken_libraries_show_their_own_errors(evseg, nvidia_smi, tmp_path, monkeypatch):
    nvidia_smi("Failed to initialize NVML", code=18)
    (tmp_path / "torch.py").write_text("raise OSError('DLL load failed')")
    (tmp_path / "qtpy.py").write_text("raise ImportError('libEGL.so.1 is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    printed = evseg("doctor", code=1).out
    assert "The engine does not start: OSError: DLL load failed.\nInstall torch again" in printed
    assert "does not load: ImportError: libEGL.so.1" in printed and "Traceback" not in printed


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does Qt need the system's libraries")
def test_a_qt_that_loads_but_cannot_draw_is_a_finding(evseg, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ImportError('only Qt is tested here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    checkup = json.loads(evseg("doctor", "--json", code=1).out)
    assert checkup["qt"] and 'plugin "absent"' in checkup["findings"][-1]["cause"]
