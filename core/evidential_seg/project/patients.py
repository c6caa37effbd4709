"""Which cases show the same patient. A patient is known only as a set of cases, never by name or number."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from evidential_seg.project.cache import recall, remember
from evidential_seg.project.cases import Case, Cases
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import locked, read_record, write_record
from evidential_seg.specs.version import VERSION

Clue = Literal["dicom", "names", "folders"]
Basis = Clue | Literal["you"]

_BASES: dict[Basis, str] = {
    "you": "as you said",
    "dicom": "by their DICOM headers",
    "names": "by their names",
    "folders": "by their folder",
}


class Patient(Spec):
    cases: tuple[str, ...]
    basis: tuple[Basis, ...] = ()

    @property
    def why(self) -> str:
        return " and ".join(_BASES[each] for each in self.basis) or "nothing links it to another case"

    def describe(self) -> str:
        who = "one patient" if self.cases[1:] else "a patient of its own"
        return f"{', '.join(self.cases)}: {who} ({self.why})"


class _Stated(Spec):
    """The user's corrections."""

    patients: tuple[Patient, ...] = ()
    ignored: tuple[Clue, ...] = ()


class _Remembered(Spec):
    key: str
    patients: tuple[Patient, ...]


class Patients:
    def __init__(self, root: Path, cases: Cases) -> None:
        self._root, self._cases = root, cases
        self._path = root / "patients.json"

    def all(self) -> tuple[Patient, ...]:
        """Remembered until the cases change, since it reads a header of each DICOM series."""
        cases, path = self._cases.all(), self._root / "cache" / "patients.json"
        state = [(case.name, case.fingerprint, str(case.reference)) for case in cases]
        key = hashlib.sha256(repr((VERSION, state, self._stated())).encode()).hexdigest()
        if (remembered := recall(path, _Remembered)) and remembered.key == key:
            return remembered.patients
        patients = self.among(cases)
        if all(case.current_fingerprint() for case in cases):
            remember(self._root, path, _Remembered(key=key, patients=patients))
        return patients

    def among(self, cases: Sequence[Case], gone: Iterable[str] = ()) -> tuple[Patient, ...]:
        """Any clue joins two cases, unless the user has parted them. Of those `gone`, only names are left."""
        from evidential_seg.project.patient_clues import by_folder, by_header, by_name

        names, stated = list(dict.fromkeys([*(case.name for case in cases), *gone])), self._stated()
        home = {name: patient for patient in stated.patients for name in patient.cases}
        clues: dict[Clue, list[list[str]]] = {
            "dicom": by_header(cases),
            "names": by_name(names),
            "folders": by_folder(cases),
        }
        links = list(stated.patients)
        for clue, groups in clues.items():
            for group in () if clue in stated.ignored else groups:
                settled = {home[name] for name in group if name in home}
                unsettled = [name for name in group if name not in home]
                if group[1:] and unsettled:
                    links.append(
                        Patient(cases=tuple(unsettled if len(settled) > 1 else group), basis=(clue,))
                    )
        return _joined(names, links)

    def join(self, patients: Sequence[Sequence[str]]) -> None:
        """Each list of names is one patient, and the lists are different patients.

        A case that is not named stays with the cases that it was joined to.
        """
        groups = [dict.fromkeys(self._cases.get(name).name for name in names) for names in patients]
        named = {name for group in groups for name in group}
        if not all(groups) or len(named) < sum(map(len, groups)):
            raise UserError("A patient has no case, or a case has two patients.", "Name each case once.")
        with locked(self._path):
            kept = []
            for each in self._stated().patients:
                touched = [group for group in groups if group.keys() & each.cases]
                rest = tuple(name for name in each.cases if name not in named)
                if len(touched) == 1:
                    touched[0].update(dict.fromkeys(rest))
                elif rest:
                    kept.append(Patient(cases=rest, basis=each.basis))
            self._write([*kept, *(Patient(cases=tuple(group), basis=("you",)) for group in groups)])

    def part(self, names: Iterable[str]) -> None:
        """Each of these cases is a patient of its own."""
        named = {self._cases.get(name).name for name in names}
        with locked(self._path):
            # The cases that they leave are fixed too, or the clues would join them all again.
            left = [each for each in self.all() if not named.isdisjoint(each.cases)]
            moved = {name for each in left for name in each.cases}
            kept = [each for each in self._stated().patients if moved.isdisjoint(each.cases)]
            for each in left:
                if rest := tuple(name for name in each.cases if name not in named):
                    kept.append(Patient(cases=rest, basis=each.basis if rest[1:] else ("you",)))
            self._write([*kept, *(Patient(cases=(name,), basis=("you",)) for name in sorted(named))])

    def ignore(self, clues: Iterable[str]) -> None:
        """For headers, names or folders that mislead throughout."""
        known = [clue for clue in _BASES if clue != "you"]
        for clue in (clues := tuple(clues)):
            if clue not in known:
                raise UserError(
                    f"Patients are not told apart by {clue!r}.", f"Choose from: {', '.join(known)}."
                )
        with locked(self._path):
            stated = self._stated()
            ignored = tuple(dict.fromkeys((*stated.ignored, *clues)))
            write_record(self._path, stated.model_copy(update={"ignored": ignored}))

    def reset(self) -> None:
        """Forgets all corrections."""
        with locked(self._path):
            self._path.unlink(missing_ok=True)

    def _write(self, patients: Sequence[Patient]) -> None:
        write_record(self._path, _Stated(patients=tuple(patients), ignored=self._stated().ignored))

    def _stated(self) -> _Stated:
        return read_record(self._path, _Stated) or _Stated()


def _joined(names: Sequence[str], links: Sequence[Patient]) -> tuple[Patient, ...]:
    """Links that share a case merge. Patients and their cases keep the order of `names`."""
    leader = {name: name for name in names}

    def find(name: str) -> str:
        while leader.setdefault(name, name) != name:
            leader[name] = leader[leader[name]]
            name = leader[name]
        return name

    for link in links:
        for name in link.cases[1:]:
            leader[find(name)] = find(link.cases[0])
    members: dict[str, list[str]] = {}
    for name in names:
        members.setdefault(find(name), []).append(name)
    bases = {(find(link.cases[0]), basis) for link in links for basis in link.basis}
    return tuple(
        Patient(cases=tuple(cases), basis=tuple(basis for basis in _BASES if (key, basis) in bases))
        for key, cases in members.items()
    )
