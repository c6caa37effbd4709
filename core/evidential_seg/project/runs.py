"""The folders of training runs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import ModelMetadata, read_model_metadata
from evidential_seg.specs.records import read_record, write_record
from evidential_seg.specs.tasks import TaskFile, TrainTask


class _Choice(Spec):
    """The user went back to `run`. That holds until a run after `newest` has a model."""

    run: int
    newest: int


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def plan_path(self) -> Path:
        return self.folder / "plan.json"

    @property
    def checkpoint_path(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def model_path(self) -> Path:
        return self.folder / "model.safetensors"

    def task(self) -> TrainTask | None:
        """None if it is missing or damaged, as is `metadata`."""
        with suppress(UserError):
            file = read_record(self.folder / "task.json", TaskFile)
            if file and isinstance(file.task, TrainTask):
                return file.task
        return None

    def metadata(self) -> ModelMetadata | None:
        with suppress(UserError):
            return read_model_metadata(self.model_path)
        return None

    def parent(self) -> int | None:
        """The run whose model this one's continued from."""
        task, metadata = self.task(), self.metadata()
        return task.previous_run if task and not (metadata and metadata.parent_id is None) else None


def numbered_folders(parent: Path) -> list[Path]:
    """Oldest first."""
    return sorted(
        (path for path in parent.glob("*") if path.name.isdecimal()), key=lambda path: int(path.name)
    )


def next_folder(parent: Path) -> Path:
    return parent / f"{max((int(path.name) for path in numbered_folders(parent)), default=0) + 1:04d}"


class Runs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._choice_path = folder.with_name("current.json")

    def all(self) -> list[Run]:
        """Oldest first."""
        return [Run(path) for path in numbered_folders(self.folder)]

    def get(self, number: int) -> Run:
        return Run(self.folder / f"{number:04d}")

    def current(self) -> Run | None:
        """Its model predicts and is trained further: the last with one, unless the user went back."""
        latest = next((run for run in reversed(self.all()) if run.model_path.exists()), None)
        choice = read_record(self._choice_path, _Choice)
        if latest and choice and latest.number <= choice.newest and self.get(choice.run).model_path.exists():
            return self.get(choice.run)
        return latest

    def require_model(self, number: int) -> None:
        usable = [run.number for run in self.all() if run.metadata()]
        if number not in usable:
            known = ", ".join(map(str, usable)) or "none yet"
            raise UserError(f"Run {number} has no model.", f"The runs that have one are: {known}.")

    def choose(self, number: int) -> None:
        write_record(self._choice_path, _Choice(run=number, newest=self.all()[-1].number))

    def revive(self, number: int) -> None:
        """The last run goes on, so its model takes over again from one that the user went back to."""
        if choice := read_record(self._choice_path, _Choice):
            write_record(self._choice_path, _Choice(run=choice.run, newest=min(choice.newest, number - 1)))

    def seen_by(self, number: int) -> frozenset[str] | None:
        """Cases that this run or an ancestor was given, in folded case. None if a record is missing."""
        run = self.get(number)
        task, parent = run.task(), run.parent()
        if task is None or (parent is not None and parent >= number):
            return None
        earlier = frozenset() if parent is None else self.seen_by(parent)
        given = task.revisions if task.request.labelled_only else task.cases
        return None if earlier is None else earlier | {name.casefold() for name in given}

    def current_model_path(self) -> Path:
        run = self.current()
        if run is None:
            raise UserError("The project has no model yet.", "Train one first.")
        return run.model_path
