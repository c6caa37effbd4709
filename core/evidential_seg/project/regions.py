"""Named unions of classes, such as a whole tumour. They are scored and measured, never painted."""

from collections.abc import Iterable
from pathlib import Path

from evidential_seg.project.classes import ClassTable
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import locked, read_record, write_record


class _Table(Spec):
    regions: RegionValues


class RegionTable:
    def __init__(self, path: Path, classes: ClassTable) -> None:
        self._path = path
        self._classes = classes

    def all(self) -> RegionValues:
        return (read_record(self._path, _Table) or _Table(regions={})).regions

    def within(self, values: Iterable[int]) -> RegionValues:
        """Those that a model or a mask with just these classes can speak of."""
        known = set(values)
        return {name: parts for name, parts in self.all().items() if known.issuperset(parts)}

    def define(self, name: str, classes: Iterable[int | str]) -> None:
        """`classes` are values or names. A region of that name is replaced."""
        name, values = name.strip(), tuple(sorted({self._classes.get(key).value for key in classes}))
        if not name or name.isdecimal() or not values:
            raise UserError("A region needs a name and at least one class.", "Define it like whole=1+2+4.")
        if any(label.name.casefold() == name.casefold() for label in self._classes.all()):
            raise UserError(f"A class is already called {name!r}.", "Choose another name for the region.")
        with locked(self._path):
            regions = self.all()
            write_record(self._path, _Table(regions=regions | {_spelt(name, regions): values}))

    def remove(self, name: str) -> None:
        with locked(self._path):
            regions = self.all()
            if regions.pop(_spelt(name, regions), None) is None:
                known = ", ".join(regions) or "none yet"
                raise UserError(f"There is no region {name!r}.", f"The regions are: {known}.")
            write_record(self._path, _Table(regions=regions))


def _spelt(name: str, regions: RegionValues) -> str:
    return next((known for known in regions if known.casefold() == name.casefold()), name)
