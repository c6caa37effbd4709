"""Writing into a folder of the user's without replacing anything of theirs."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field

from evidential_seg.project.links import refuse_links
from evidential_seg.specs.atomic import atomic_path, remove_leftovers
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import digest_of, file_name, read_record
from evidential_seg.volumes.filenames import format_of

LEDGER = ".evseg-written"
MAPS = "maps"
TABLE = "cases.csv"
_CLASSES = ".evseg-classes.json"
_ELSEWHERE = "Choose a new or empty folder for the output."


class Legend(Spec):
    """What the masks' values mean."""

    names: dict[int, str] = Field(default_factory=dict)
    regions: RegionValues = Field(default_factory=dict)


class OutputFolder:
    """A ledger lists what we wrote. A file is ours only while its contents are still the same."""

    def __init__(self, root: Path) -> None:
        self.root = root
        if root.is_file():
            raise UserError(f"{root} is a file.", _ELSEWHERE)
        refuse_links(root, root / LEDGER)
        self._written = self._read_ledger()

    def mask_path(self, case: str) -> Path:
        return self.root / f"{file_name(case)}.nii.gz"

    def layer_path(self, case: str, layer: str) -> Path:
        return self.root / MAPS / file_name(case) / f"{file_name(layer)}.nii.gz"

    def check_free(self, targets: Iterable[Path], scans: Iterable[Path] = ()) -> None:
        """Refuses before any work is done, also where the user keeps scans or masks under other names."""
        if any(path.parent == self.root for path in scans):
            raise UserError(f"{self.root} holds the scans themselves.", _ELSEWHERE)
        volumes = (path for path in self.root.glob("[!.]*") if format_of(path) not in (None, "picture"))
        for path in sorted({*targets, *volumes}):
            self.refuse_if_foreign(path)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yields the name to write to."""
        refuse_links(self.root, path)
        with atomic_path(path, durable=False) as partial:
            yield partial
            self.refuse_if_foreign(path)
            entry = self._entry(path, contents=partial)
            if entry not in self._written:
                with (self.root / LEDGER).open("a", encoding="ascii") as ledger:
                    ledger.write(f"\n{entry}")  # A full disk can have left half a line.
                self._written.add(entry)

    def remove_leftovers(self) -> None:
        refuse_links(self.root, self.root / MAPS)
        remove_leftovers(self.root, recursive=False)
        remove_leftovers(self.root / MAPS)

    def remove_if_ours(self, path: Path) -> None:
        if self._is_ours(path):
            path.unlink()

    def legend(self) -> Legend:
        """Empty unless a model wrote the masks."""
        return read_record(self.root / _CLASSES, Legend) or Legend()

    def name_classes(self, names: dict[int, str], regions: RegionValues | None = None) -> None:
        with self.writing(self.root / _CLASSES) as partial:
            partial.write_text(Legend(names=names, regions=regions or {}).model_dump_json(), encoding="utf-8")

    def update_table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Keeps the earlier rows of other cases, since their masks stay in the folder too."""
        path = self.root / TABLE
        earlier: list[list[str]] = []
        if self._is_ours(path):
            with path.open(encoding="utf-8-sig", newline="") as file:
                earlier = list(csv.reader(file))
        fits = earlier[:1] == [[spreadsheet_text(title) for title in header]]
        self.write_table(path, header, [*(earlier[1:] if fits else []), *rows])

    def write_table(self, path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Each row starts with a case's name. Of two for one case, the later is kept."""
        by_name = {spreadsheet_text(name): cells for name, *cells in rows}
        titles = [spreadsheet_text(title) for title in header]
        table = [titles, *([name, *cells] for name, cells in sorted(by_name.items()))]
        # Excel needs the byte-order mark to read anything but ASCII; other readers are better off without.
        encoding = "utf-8" if all(cell.isascii() for row in table for cell in row) else "utf-8-sig"
        with self.writing(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
            csv.writer(file).writerows(table)

    def _entry(self, path: Path, contents: Path) -> str:
        return f"{digest_of([contents])} {json.dumps(path.relative_to(self.root).as_posix())}"

    def _is_ours(self, path: Path) -> bool:
        if not (self.root / LEDGER).exists() or not path.is_file():
            return False
        entry = self._entry(path, contents=path)
        if entry not in self._written:  # Another job may have written it since.
            self._written = self._read_ledger()
        return entry in self._written

    def _read_ledger(self) -> set[str]:
        ledger = self.root / LEDGER
        return set(ledger.read_text(encoding="ascii").splitlines()) if ledger.exists() else set()

    def refuse_if_foreign(self, path: Path) -> None:
        if path.exists() and not self._is_ours(path):
            raise UserError(f"{path} was not written by Evidential Seg, or was edited since.", _ELSEWHERE)


def spreadsheet_text(text: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
