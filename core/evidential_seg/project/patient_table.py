"""Reading a table that says which patient each case shows."""

import csv
from collections import defaultdict
from pathlib import Path

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import stem_of

_REMEDY = "Save it as CSV in UTF-8, with the columns `case` and `patient`."


def read_patient_table(path: Path) -> list[list[str]]:
    """The cases of each patient. What the table calls the patients goes no further, even in an error."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text.", _REMEDY) from None
    for delimiter in ",;\t":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        for number, row in enumerate(rows, 1):
            titles = [cell.casefold() for cell in row]
            if {"case", "patient"} <= set(titles):
                return _patients(path, titles, dict(enumerate(rows[number:], number + 1)))
    raise UserError(f"{path} has no columns called case and patient.", _REMEDY)


def _patients(path: Path, titles: list[str], rows: dict[int, list[str]]) -> list[list[str]]:
    patients = defaultdict(list)
    for number, row in rows.items():
        cells = dict(zip(titles, row, strict=False))
        case, patient = cells.get("case"), cells.get("patient")
        if case and patient:
            patients[" ".join(patient.casefold().split())].append(stem_of(Path(case)))
        elif case or patient:
            raise UserError(
                f"Row {number} of {path} lacks its case or its patient.", "Fill it in or delete it."
            )
    if not patients:
        raise UserError(f"{path} lists no case.", "Give it a row for each case.")
    return [list(dict.fromkeys(cases)) for cases in patients.values()]
