"""The patients that are set aside: no run sees their scans, with or without masks."""

from collections.abc import Collection, Iterable
from pathlib import Path

from evidential_seg.project.cases import Cases, stamp_of
from evidential_seg.project.patients import Patient, Patients
from evidential_seg.project.runs import Runs
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.records import locked, read_record, write_record


class _Aside(Spec):
    patients: tuple[Patient, ...] = ()
    """With any cases that the project no longer has, since a model may have seen them."""


class Validation:
    def __init__(self, path: Path, cases: Cases, patients: Patients, runs: Runs) -> None:
        self._path = path
        self._cases, self._patients, self._runs = cases, patients, runs
        self._cached: tuple[object, frozenset[str]] = (None, frozenset())

    def patients(self) -> tuple[Patient, ...]:
        return (read_record(self._path, _Aside) or _Aside()).patients

    def names(self) -> frozenset[str]:
        """Cheap enough to ask for each case."""
        try:
            stamp = stamp_of(self._path)
        except FileNotFoundError:
            return frozenset()
        if stamp != self._cached[0]:
            self._cached = stamp, frozenset(_cases_of(self.patients()))
        return self._cached[1]

    def seen_by(self, run: int) -> list[str]:
        """The cases that do not count for a run. If its ancestry is unknown, that is all of them."""
        if not (patients := self.patients()):
            return []
        seen, present = self._runs.seen_by(run), {case.name for case in self._cases.all()}
        spoilt = (p for p in patients if seen is None or any(name.casefold() in seen for name in p.cases))
        return sorted(_cases_of(spoilt) & present)

    def add(self, names: Iterable[str]) -> tuple[Patient, ...]:
        """Sets aside the whole patient of each case, and returns those patients."""
        wanted = {self._cases.get(name).name for name in names}
        with locked(self._path):
            patients = self._patients_of(wanted | self.names())
            aside = _cases_of(patients)
            if all(case.name in aside for case in self._cases.all()):
                largest = max(patients, key=lambda each: len(each.cases))
                raise UserError(
                    f"That would leave nothing to train on. The patient of {largest.cases[0]} has "
                    f"{len(largest.cases)} of the cases ({largest.why}).",
                    "Set fewer aside or, if the patients are wrong, "
                    "correct them (`evseg patients`, or Quality in a panel).",
                )
            write_record(self._path, _Aside(patients=patients))
        return tuple(each for each in patients if wanted.intersection(each.cases))

    def remove(self, names: Iterable[str]) -> tuple[str, ...]:
        """Puts back the whole patient of each case, and returns all their cases."""
        wanted = {self._cases.get(name).name for name in names}
        with locked(self._path):
            if strays := wanted - self.names():
                raise UserError(
                    f"{min(strays)} is not set aside.", "`evseg validation` lists those that are."
                )
            patients = self._patients_of(self.names())
            kept = tuple(each for each in patients if wanted.isdisjoint(each.cases))
            write_record(self._path, _Aside(patients=kept))
        return tuple(sorted(_cases_of(patients) - _cases_of(kept)))

    def settle(self) -> list[Notice]:
        """Call once cases or patients have changed: further scans of these patients are set aside too."""
        if not self.patients():
            return []
        with locked(self._path):
            before = self.names()
            patients = self._patients_of(before)
            write_record(self._path, _Aside(patients=patients))
        return [
            Notice(case=name, text=f"It is set aside for validation. {patient.describe()}.")
            for patient in patients
            for name in patient.cases
            if name not in before
        ]

    def _patients_of(self, names: Collection[str]) -> tuple[Patient, ...]:
        cases = self._cases.all()
        once_there = {name for run in self._runs.all() if (task := run.task()) for name in task.cases}
        gone = sorted(once_there.union(names) - {case.name for case in cases})
        patients = self._patients.among(cases, gone) if gone else self._patients.all()
        # A case that comes back under another letter case is the same case.
        folded = {name.casefold() for name in names}
        return tuple(each for each in patients if any(name.casefold() in folded for name in each.cases))


def _cases_of(patients: Iterable[Patient]) -> set[str]:
    return {name for patient in patients for name in patient.cases}
