"""The command that checks the installation."""

import typer

from evidential_seg.cli.options import AsJson
from evidential_seg.cli.output import EXIT_FAILED, say, say_json, say_table


def doctor(as_json: AsJson = False) -> None:
    """Check the installation: versions, device, precision and Qt, with a remedy for each fault."""
    from evidential_seg.workbench.doctor.checkup import check_installation

    checkup = check_installation()
    if as_json:
        say_json(checkup)
    else:
        driver = checkup.driver
        facts = {
            **checkup.versions,
            "Qt binding": checkup.qt,
            "interpreter": checkup.python,
            "system": checkup.system,
            "torch's CUDA": checkup.cuda,
            "NVIDIA driver": driver and driver.version and ", ".join([driver.version, *driver.cards]),
            "device": checkup.device,
            "precision": checkup.precision,
        }
        first, *rest = ((name, value or "none") for name, value in facts.items())
        say_table(first, rest)
        for finding in checkup.findings:
            say(f"\n{finding.cause}\n{finding.remedy}")
        say("\nReady to train." if checkup.can_train else "\nNot ready to train.")
    if not checkup.can_train:
        raise typer.Exit(EXIT_FAILED)
