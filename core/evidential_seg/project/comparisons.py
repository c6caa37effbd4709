"""The folders of comparisons. Their models stand apart from the project's runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from evidential_seg.project.cases import Case
from evidential_seg.project.runs import Run, numbered_folders
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name, read_record
from evidential_seg.specs.tasks import CompareTask, Contender, TaskFile
from evidential_seg.volumes.source import Source


class HeldOut(Spec):
    """A case with its true mask: a revision in the project, or else files."""

    case: Case
    wanted: RegionValues
    revision: int | None = None
    mask: tuple[Source, ...] = ()
    mask_fingerprint: str = ""


class Holdout(Spec):
    """What every contender is scored on."""

    kind: Literal["validation", "test"]
    cases: tuple[HeldOut, ...]
    patients: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class ComparisonFolder:
    path: Path

    @property
    def holdout_path(self) -> Path:
        return self.path / "holdout.json"

    @property
    def task_path(self) -> Path:
        return self.path / "task.json"

    def task(self) -> CompareTask:
        file = read_record(self.task_path, TaskFile)
        if file is None or not isinstance(file.task, CompareTask):
            raise self._incomplete()
        return file.task

    def holdout(self) -> Holdout:
        if (holdout := read_record(self.holdout_path, Holdout)) is None:
            raise self._incomplete()
        return holdout

    def run(self, contender: Contender) -> Run:
        return Run(self.path / file_name(contender.name.replace(":", "-")))

    def _incomplete(self) -> UserError:
        return UserError(f"{self.path} does not say what was compared.", "Delete it, and compare again.")


class Comparisons:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[ComparisonFolder]:
        """The one that was last started or resumed comes last."""
        started = [
            each for each in map(ComparisonFolder, numbered_folders(self.folder)) if each.task_path.exists()
        ]
        return sorted(started, key=lambda each: each.task_path.stat().st_mtime_ns)
