"""Why torch cannot use a GPU that the machine has."""

import os
import re
import shutil

from evidential_seg.specs.base import Spec
from evidential_seg.specs.probe import Card, Probe
from evidential_seg.workbench.doctor.asking import Finding, NoAnswerError, ask

# By major release of CUDA, from NVIDIA's release notes.
_OLDEST_DRIVERS = {11: 450, 12: 525, 13: 580}
_HOW = "choose it at https://pytorch.org/get-started/locally/, and run `pip uninstall torch` first"


class Driver(Spec):
    """What NVIDIA's driver says, whichever torch is installed."""

    version: str | None = None
    cards: tuple[str, ...] = ()
    failure: str | None = None


def nvidia_driver() -> Driver | None:
    if not (program := shutil.which("nvidia-smi")):
        return None
    try:
        lines = ask([program, "--query-gpu=driver_version,name", "--format=csv,noheader"])
    except NoAnswerError as error:
        return Driver(failure=str(error))
    rows = [row for line in lines if (row := re.fullmatch(r"(\d[\d.]*), *(.+)", line.strip()))]
    return Driver(version=rows[0][1], cards=tuple(row[2] for row in rows)) if rows else None


def gpu_findings(probe: Probe, driver: Driver | None) -> list[Finding]:
    """Empty if torch can use every card, or there is none."""
    findings = [finding for card in dict.fromkeys(probe.cards) if (finding := _misfit(card, probe))]
    if probe.failure and not findings:
        cause = f"A training step fails on {probe.device or 'the GPU'}: {probe.failure.rstrip('.')}."
        remedy = "Close other programs on the device, install torch again, or train with `--device cpu`."
        return [Finding(cause=cause, remedy=remedy)]
    return [_out_of_reach(probe, driver)] if driver and not probe.cards else findings


def _out_of_reach(probe: Probe, driver: Driver) -> Finding:
    if not driver.version:
        return Finding(
            cause=f"NVIDIA's driver does not answer: {driver.failure}.",
            remedy="If this machine has an NVIDIA card, restart it, and if need be install the driver again.",
        )
    card = driver.cards[0]
    if not probe.cuda:
        return Finding(
            cause=f"torch {probe.torch} was built without CUDA, so it cannot use the {card}.",
            remedy=f"Install a CUDA build of torch: {_HOW}.",
        )
    needed = _OLDEST_DRIVERS.get(int(probe.cuda.partition(".")[0]), 0)
    too_old = int(driver.version.partition(".")[0]) < needed
    if too_old or any("too old" in warning for warning in probe.warnings):
        return Finding(
            cause=f"NVIDIA's driver {driver.version} is too old for this torch's CUDA {probe.cuda}.",
            remedy=f"Update the driver{f' to {needed} or later' if too_old else ''}, "
            f"or install a build of torch for an older CUDA: {_HOW}.",
        )
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return Finding(
            cause=f"CUDA_VISIBLE_DEVICES is {visible!r}, and torch does not see the {card}.",
            remedy="Unset it, or name a card that `nvidia-smi` lists. On a cluster, ask for a GPU.",
        )
    return Finding(
        cause=" ".join([f"torch cannot start CUDA on the {card}.", *probe.warnings[:1]]),
        remedy="Restart the machine, and if need be install NVIDIA's driver again.",
    )


def _misfit(card: Card, probe: Probe) -> Finding | None:
    """Machine code (`sm`) runs on later cards of its generation, and PTX (`compute`) on all later ones."""
    names = (re.match(r"(sm|compute)_(\d+)", name) for name in probe.architectures)
    codes = [(name[1], divmod(int(name[2]), 10)) for name in names if name]
    fits = (
        code <= card.capability and (kind == "compute" or code[0] == card.capability[0])
        for kind, code in codes
    )
    if not codes or any(fits):
        return None
    too_old = card.capability < max(code for _, code in codes)
    age, wanted = ("old", "an older") if too_old else ("new", "a newer")
    major, minor = card.capability
    return Finding(
        cause=f"The {card.name} (sm_{major}{minor}) is too {age} for torch {probe.torch}, "
        f"which has code for {', '.join(probe.architectures)}.",
        remedy=f"Install a build of torch for {wanted} CUDA: {_HOW}. Until then, training uses the CPU.",
    )
