"""The folders of training runs."""

from dataclasses import dataclass
from pathlib import Path

from evidential_seg.specs.errors import UserError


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

    def all(self) -> list[Run]:
        """Oldest first."""
        return [Run(path) for path in numbered_folders(self.folder)]

    def get(self, number: int) -> Run:
        return Run(self.folder / f"{number:04d}")

    def with_latest_model(self) -> Run | None:
        return next((run for run in reversed(self.all()) if run.model_path.exists()), None)

    def latest_model_path(self) -> Path:
        run = self.with_latest_model()
        if run is None:
            raise UserError("The project has no model yet.", "Train one first.")
        return run.model_path
