"""The project's scans, which it refers to and never changes."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from evidential_seg.project.links import is_linked
from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import digest_of, locked, read_record, write_record
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.source import Source

CATALOGUE_FILE = "cases.json"


class Case(Spec):
    """Aligned channels, in the project's order. All but `name` and `channels` is as last seen on disk."""

    name: str = Field(min_length=1)
    channels: dict[str, Source] = Field(min_length=1)
    grid: Grid
    fingerprint: str
    size: int
    """Bytes in all of its files."""
    notices: tuple[str, ...] = ()

    @classmethod
    def inspect(cls, name: str, channels: dict[str, Source]) -> Self:
        """Reads only headers."""
        from evidential_seg.volumes.placement import placement
        from evidential_seg.volumes.reading import read_header

        fingerprint = _fingerprint(name, channels.values())
        first, *others = channels.values()
        header = read_header(first)
        notices = header.notices
        for source in others:
            notices += placement(read_header(source).grid, header.grid, source, "channel")[1]
        size = sum(file.stat().st_size for source in channels.values() for file in source.files())
        return cls(
            name=name,
            channels=channels,
            grid=header.grid,
            fingerprint=fingerprint,
            size=size,
            notices=notices,
        )

    @property
    def reference(self) -> Source:
        """The channel on whose grid all masks lie."""
        return next(iter(self.channels.values()))

    def files(self) -> list[Path]:
        return [file for source in self.channels.values() for file in source.files()]

    def current_fingerprint(self) -> str | None:
        """None if a file is out of reach."""
        try:
            return _fingerprint(self.name, self.channels.values())
        except UserError:
            return None

    def is_unchanged(self) -> bool:
        return self.current_fingerprint() == self.fingerprint

    def moved(self, old_root: Path, new_root: Path) -> Self:
        channels = {name: source.moved(old_root, new_root) for name, source in self.channels.items()}
        return self.model_copy(update={"channels": channels})


class Catalogue(Spec):
    cases: tuple[Case, ...] = ()
    problems: tuple[Problem, ...] = ()
    """With files that could not be taken in."""
    location: Path | None = None
    """Where the project lay when this was written."""


@dataclass
class Edit:
    """The catalogue while it is locked. Keys are names in folded case."""

    cases: dict[str, Case]
    problems: dict[str, Problem]


class Cases:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = root / CATALOGUE_FILE
        self._cached: tuple[object, Catalogue, dict[str, Case]] = (None, Catalogue(), {})

    def all(self) -> tuple[Case, ...]:
        return self._read()[0].cases

    def get(self, name: str) -> Case:
        case = self._read()[1].get(name.casefold())
        if case is None:
            raise UserError(f"The project has no case {name!r}.", "Check the name, or add its image.")
        return case

    def channels(self) -> tuple[str, ...]:
        return next((tuple(case.channels) for case in self.all()), ())

    def problems(self) -> tuple[Problem, ...]:
        return self._read()[0].problems

    @contextmanager
    def editing(self) -> Iterator[Edit]:
        with locked(self._path):
            catalogue, by_name = self._read(afresh=True)
            edit = Edit(dict(by_name), {problem.case.casefold(): problem for problem in catalogue.problems})
            yield edit
            cases = tuple(case for _, case in sorted(edit.cases.items()))
            edited = Catalogue(cases=cases, problems=tuple(edit.problems.values()), location=self._root)
            write_record(self._path, edited)

    def refresh(self) -> None:
        """Reads the headers of changed images again. One that cannot be read stays as it was last seen."""
        fresh = {}
        for case in self.all():
            if case.current_fingerprint() not in (case.fingerprint, None):
                with suppress(UserError):
                    fresh[case.name.casefold()] = Case.inspect(case.name, case.channels)
        if fresh:
            with self.editing() as edit:
                edit.cases |= fresh

    def digest(self, case: Case) -> str | None:
        """Names the image by its contents, so that it survives a copy. None if a file is out of reach."""
        fingerprint = case.current_fingerprint()
        if fingerprint is None:
            return None
        remembered = self._root / "cache" / "digests" / fingerprint
        if is_linked(self._root, remembered):
            return digest_of(case.files())
        with suppress(OSError):
            return remembered.read_text(encoding="ascii") or digest_of(case.files())
        digest = digest_of(case.files())
        with suppress(OSError), atomic_path(remembered, durable=False) as partial:
            partial.write_text(digest, encoding="ascii")
        return digest

    def changed_since(self, case: Case, digest: str | None) -> bool:
        return digest is not None and self.digest(case) not in (digest, None)

    def _read(self, *, afresh: bool = False) -> tuple[Catalogue, dict[str, Case]]:
        with suppress(FileNotFoundError):
            stamp = stamp_of(self._path)
            if afresh or stamp != self._cached[0]:
                catalogue = self._followed(read_record(self._path, Catalogue) or Catalogue())
                self._cached = (stamp, catalogue, {case.name.casefold(): case for case in catalogue.cases})
        return self._cached[1:]

    def _followed(self, catalogue: Catalogue) -> Catalogue:
        """Finds scans that have moved along with the project."""
        old = catalogue.location
        if old is None or old == self._root:
            return catalogue
        moves = list(zip([old, *old.parents], [self._root, *self._root.parents], strict=False))
        cases = tuple(
            case if case.current_fingerprint() else first_present(case, moves) or case
            for case in catalogue.cases
        )
        return catalogue.model_copy(update={"cases": cases})


def stamp_of(record: Path) -> object:
    """Changes whenever the record is written."""
    stat = record.stat()
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def first_present(case: Case, moves: Iterable[tuple[Path, Path]]) -> Case | None:
    """The case after the first move, from an old folder to a new one, that leads to files of its size."""
    for old_root, new_root in moves:
        moved = case.moved(old_root, new_root)
        with suppress(OSError):
            if sum(file.stat().st_size for file in moved.files()) == case.size:
                return moved
    return None


def _fingerprint(name: str, sources: Iterable[Source]) -> str:
    # Files from one archive can share their size and time, so the name counts too.
    state = name, [source.fingerprint() for source in sources]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:24]
