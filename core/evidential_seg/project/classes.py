"""The project's class table."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic import ValidationError

from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import first_complaint, locked, read_record, write_record

# Okabe and Ito's colours, which colour-blind people tell apart.
PALETTE = ("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00")


class _Table(Spec):
    classes: tuple[LabelClass, ...] = ()


class ClassTable:
    """Classes keep their value and their place for good, so that old masks and models stay readable."""

    def __init__(self, path: Path, region_names: Callable[[], Iterable[str]]) -> None:
        self._path = path
        self._region_names = region_names

    def all(self) -> tuple[LabelClass, ...]:
        return (read_record(self._path, _Table) or _Table()).classes

    def values(self) -> tuple[int, ...]:
        return tuple(label.value for label in self.all())

    def get(self, key: int | str) -> LabelClass:
        """By value, or by name in any letter case."""
        classes = self.all()
        by_key = {label.name.casefold(): label for label in classes} | {str(c.value): c for c in classes}
        if str(key).casefold() not in by_key:
            known = ", ".join(f"{label.value}={label.name}" for label in classes) or "none yet"
            raise UserError(f"There is no class {key!r}.", f"The classes are: {known}.")
        return by_key[str(key).casefold()]

    def add(self, name: str | None = None, value: int | None = None, colour: str | None = None) -> LabelClass:
        with locked(self._path):
            classes = self.all()
            taken = [label.value for label in classes]
            if value is None:
                value = max(taken, default=0) + 1
            if value in taken:
                raise UserError(f"There is already a class with value {value}.", "Choose another value.")
            added = _checked(
                value=value,
                name=f"class_{value}" if name is None else name.strip(),
                colour=colour or PALETTE[len(classes) % len(PALETTE)],
            )
            self._write((*classes, added))
        return added

    def rename(self, key: int | str, name: str) -> LabelClass:
        return self._change(key, name=name.strip())

    def recolour(self, key: int | str, colour: str) -> LabelClass:
        """`colour` is #rrggbb."""
        return self._change(key, colour=colour)

    def keep_all_pieces(self, key: int | str, keep: bool = True) -> LabelClass:
        return self._change(key, keep_all_pieces=keep)

    def updated(self, earlier: tuple[LabelClass, ...]) -> tuple[LabelClass, ...]:
        """A model's classes with today's names, colours and settings."""
        current = {label.value: label for label in self.all()}
        return tuple(current.get(label.value, label) for label in earlier)

    def _change(self, key: int | str, **fields: object) -> LabelClass:
        with locked(self._path):
            old = self.get(key)
            new = _checked(**(old.model_dump() | fields))
            self._write(tuple(new if label == old else label for label in self.all()))
        return new

    def _write(self, classes: tuple[LabelClass, ...]) -> None:
        seen, regions = set(), {name.casefold() for name in self._region_names()}
        for label in classes:
            if label.name.casefold() in regions:
                raise UserError(f"A region is already called {label.name!r}.", "Choose another name.")
            if label.name.casefold() in seen:
                raise UserError(f"Two classes would be called {label.name!r}.", "Choose another name.")
            seen.add(label.name.casefold())
        write_record(self._path, _Table(classes=classes))


def _checked(**fields: object) -> LabelClass:
    try:
        return LabelClass.model_validate(fields)
    except ValidationError as error:
        raise UserError(
            f"That is not a valid class ({first_complaint(error)}).",
            "A class has a name, a value above 0 and a colour such as #e69f00.",
        ) from error
