import pytest
from evidential_seg.specs.probe import Card, Probe
from evidential_seg.workbench.doctor.gpus import Driver, gpu_findings

CUDA_13 = {"cuda": "13.0", "architectures": ("sm_75", "sm_80", "sm_90a", "sm_100")}
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


def driver(version="580.65.06"):
    return Driver(version=version, cards=("T4",))


def seeing(major, minor, **more):
    return CUDA_13 | {"cards": [Card(name="card", capability=(major, minor))] * 2} | more


@pytest.fixture(autouse=True)
def all_cards_visible(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(
    ("found", "driver", "cause", "remedy"),
    [
        ({}, driver(), "without CUDA, so it cannot use the T4", "Install a CUDA build"),
        (CUDA_13, driver("550.54.15"), "550.54.15 is too old", "to 580 or later"),
        (
            {"cuda": "14.0", "warnings": ["The driver is too old"]},
            driver(),
            "too old",
            "Update the driver, or",
        ),
        (CUDA_13, Driver(failure="version mismatch"), "version mismatch", "restart"),
        (CUDA_13 | {"warnings": ["Error 802"]}, driver(), "Error 802", "Restart"),
        (seeing(6, 1, failure=NO_KERNEL), driver(), "(sm_61) is too old", "an older CUDA"),
        (seeing(7, 0, failure=NO_KERNEL), None, "(sm_70) is too old", "uses the CPU"),
        (seeing(12, 0, failure=NO_KERNEL), driver(), "(sm_120) is too new", "a newer CUDA"),
        (seeing(8, 0, failure="out of memory"), driver(), "out of memory", "Close other programs"),
    ],
)
def test_each_fault_gets_its_own_remedy(found, driver, cause, remedy):
    (finding,) = gpu_findings(Probe(torch="2.13.0", **found), driver)
    assert cause in finding.cause and remedy in finding.remedy


@pytest.mark.parametrize(
    ("found", "driver"),
    [
        ({}, None),
        (CUDA_13, None),
        (seeing(8, 9), driver()),
        (seeing(9, 0), driver()),
        (seeing(12, 0, architectures=("sm_90", "compute_90")), driver()),
    ],
)
def test_a_card_that_works_or_no_card_is_no_fault(found, driver):
    assert gpu_findings(Probe(torch="2.13.0", **found), driver) == []


def test_a_hidden_card_is_not_blamed_on_the_driver(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (finding,) = gpu_findings(Probe(torch="2.13.0", **CUDA_13), driver())
    assert "CUDA_VISIBLE_DEVICES" in finding.cause
