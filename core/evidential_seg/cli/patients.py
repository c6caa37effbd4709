"""The commands that group cases by patient and set patients aside."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath, items
from evidential_seg.cli.output import conclude, say, say_json, say_table
from evidential_seg.specs.wording import counted, listed

if TYPE_CHECKING:
    from evidential_seg.project.patients import Patient

_NAMES_SHOWN = 8


def patients(
    path: ProjectPath,
    same: Annotated[
        list[str] | None,
        typer.Option(metavar="CASE,...", help="These are one patient. Can be repeated."),
    ] = None,
    apart: Annotated[str, typer.Option(metavar="CASE,...", help="Each is a patient of its own.")] = "",
    table: Annotated[Path | None, typer.Option(help="A CSV file with the columns case and patient.")] = None,
    ignore: Annotated[
        str, typer.Option(metavar="dicom|names|folders", help="Do not go by these clues.")
    ] = "",
    reset: Annotated[bool, typer.Option("--reset", help="Forget earlier corrections.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or correct which cases are of the same patient."""
    from evidential_seg.project.patient_table import read_patient_table

    project = evidential_seg.Project.open(path)
    joined = [*map(items, same or ()), *(read_patient_table(table) if table else ())]
    if reset:
        project.grouping.reset()
    if ignore:
        project.grouping.ignore(items(ignore))
    if apart:
        project.grouping.part(items(apart))
    if joined:
        project.grouping.join(joined)
    notices, found = project.validation.settle(), project.patients()
    if as_json:
        say_json(found)
    else:
        several = [patient for patient in found if patient.cases[1:]]
        alone = [patient.cases[0] for patient in found if not patient.cases[1:]]
        say(f"{counted(len(found), 'patient')} in {counted(len(project.cases.all()), 'case')}.")
        if several:
            _say_patients(several)
        if alone:
            say(f"Each taken as a patient of its own: {listed(alone, _NAMES_SHOWN)}.")
    conclude((), notices)


def validation(
    path: ProjectPath,
    add: Annotated[str, typer.Option(metavar="CASE,...", help="Set these cases' patients aside.")] = "",
    random: Annotated[int, typer.Option(metavar="N", help="Set N patients aside, chosen at random.")] = 0,
    remove: Annotated[
        str, typer.Option(metavar="CASE,...", help="Give their patients back to training.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """List or change the patients that no run sees, and that each is scored on."""
    project = evidential_seg.Project.open(path)
    if remove:
        project.put_back(items(remove))
    notices = project.set_aside(items(add), patients=random).notices if add or random else ()
    aside = project.validation.patients()
    if as_json:
        say_json({"patients": aside, "notices": notices})
    elif aside:
        say(f"Set aside for validation: {counted(len(aside), 'patient')}.")
        _say_patients(aside)
        say("If a patient has other cases, or these are not one, say so with `evseg patients`.")
    else:
        say("No case is set aside. Use --add or --random, best before the first run.")
    conclude((), notices)


def _say_patients(found: Sequence["Patient"]) -> None:
    say_table(("cases of one patient", "known"), ((", ".join(each.cases), each.why) for each in found))
