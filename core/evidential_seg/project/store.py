"""A project folder and its parts."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from evidential_seg.project.annotations import Annotations
from evidential_seg.project.baselines import Baselines
from evidential_seg.project.cases import CATALOGUE_FILE, Cases
from evidential_seg.project.classes import ClassTable
from evidential_seg.project.comparisons import Comparisons
from evidential_seg.project.patients import Patients
from evidential_seg.project.predictions import Predictions
from evidential_seg.project.regions import RegionTable
from evidential_seg.project.runs import Runs
from evidential_seg.project.validation import Validation
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import read_record, write_record

PROJECT_FORMAT = 1
PROJECT_FILE = "project.json"
_CLASSES_FILE = "classes.json"


class _Marker(Spec):
    evidential_seg_format: int


class _Focus(Spec):
    case: str | None = None


class Store:
    """Every part reads the disk when asked, so any number of processes may hold the same project."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.root = Path(path).resolve()
        _check_format(self.root)
        self.classes = ClassTable(self.root / _CLASSES_FILE, lambda: self.regions.all())
        self.regions: RegionTable = RegionTable(self.root / "regions.json", self.classes)
        self.cases = Cases(self.root)
        self.runs = Runs(self.root / "runs")
        self.predictions = Predictions(self.root / "predictions", self.cases, self.runs)
        self.baselines = Baselines(self.root / "annotations", self.predictions)
        self.annotations = Annotations(
            self.root / "annotations", self.cases, self.classes, self.baselines.keep
        )
        self.comparisons = Comparisons(self.root / "comparisons")
        self.grouping = Patients(self.root, self.cases)
        self.validation = Validation(self.root / "validation.json", self.cases, self.grouping, self.runs)

    @classmethod
    @contextmanager
    def creating(cls, path: str | os.PathLike[str]) -> Iterator[Self]:
        """Yields a new, empty project, and takes it away again if the block fails."""
        root = Path(path)
        if (root / PROJECT_FILE).exists():
            raise UserError(f"{root} is already a project.", "Add to it, or choose a new folder.")
        if root.exists() and (
            root.is_file() or any(not item.name.startswith(".") for item in root.iterdir())
        ):
            raise UserError(f"{root} is not an empty folder.", "Give the project a new folder of its own.")
        existed = root.exists()
        write_record(root / PROJECT_FILE, _Marker(evidential_seg_format=PROJECT_FORMAT))
        try:
            yield cls(root)
        except BaseException:
            _undo_creation(root, remove_folder=not existed)
            raise

    @property
    def focus(self) -> str | None:
        """The case that the user is looking at. Jobs preview it, and predict it first."""
        return (read_record(self.root / "focus.json", _Focus) or _Focus()).case

    @focus.setter
    def focus(self, case: str | None) -> None:
        write_record(self.root / "focus.json", _Focus(case=case))


def _check_format(root: Path) -> None:
    marker = read_record(root / PROJECT_FILE, _Marker) if root.is_dir() else None
    if marker is None:
        raise UserError(f"{root} is not a project folder.", "Check the path, or make one with `evseg init`.")
    if marker.evidential_seg_format > PROJECT_FORMAT:
        raise UserError(
            f"{root} has project format {marker.evidential_seg_format}; "
            f"this release reads up to {PROJECT_FORMAT}.",
            "Update Evidential Seg.",
        )


def _undo_creation(root: Path, *, remove_folder: bool) -> None:
    for name in (PROJECT_FILE, CATALOGUE_FILE, _CLASSES_FILE):
        (root / name).unlink(missing_ok=True)
        (root / f".{name}.lock").unlink(missing_ok=True)
    for name in ("annotations", "cache"):
        shutil.rmtree(root / name, ignore_errors=True)
    if remove_folder:
        with suppress(OSError):
            root.rmdir()
