import torch
from evidential_seg.engine.device import choose_device


def test_auto_passes_over_a_card_that_torch_has_no_code_for(monkeypatch):
    def fail(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    assert choose_device().place.type == "cpu"
