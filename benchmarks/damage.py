"""Checking that a project has lost nothing, and saving annotations whose right content is known."""

import itertools
import sys
from collections.abc import Iterable
from pathlib import Path

import nibabel
import numpy as np
from evidential_seg import Project
from evidential_seg.project.annotations import Revision
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.volumes.volume import Volume
from safetensors.numpy import load_file

PAINTED = "synthetic_03"


def status_of(number: int) -> str:
    return ("partial", "complete")[number // 16 % 2] if number % 16 == 0 else "draft"


def mask_of(number: int, shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(number).integers(0, 3, shape)


def save_next(project: Project) -> Revision:
    case = project.cases.get(PAINTED)
    number = project.annotations.latest_number(case) + 1
    mask = Volume(mask_of(number, case.grid.shape), case.grid)
    return project.annotations.save(case, mask, status_of(number), based_on=number - 1)


def voxels(path: Path) -> np.ndarray:
    return np.asarray(nibabel.load(path).dataobj)


def check(root: Path, saved: Iterable[int] = ()) -> Project:
    """Opens it afresh and reads every file that it lists. `saved` are the saves that returned."""
    project = Project.open(root)
    assert project.status().problems == (), project.status().problems
    for label in (root.parent / "scans" / "labels").iterdir():
        case = project.cases.get(label.name.removesuffix(".nii.gz"))
        assert np.array_equal(project.annotations.load(case, 1).array, voxels(label))
    _check_painted(project, list(saved))
    for case in project.cases.all():
        if record := project.predictions.get(case):
            for layer in record.layers:
                assert voxels(project.predictions.path(case, record, layer)).shape == case.grid.shape
    for run in project.runs.all():
        for path in filter(Path.exists, (run.model_path, run.checkpoint_path)):
            assert all(np.isfinite(values).all() for values in load_file(path).values())
            assert read_model_metadata(run.model_path).steps > 0
    return project


def leftovers(folder: Path) -> list[Path]:
    return [path for path in folder.rglob(".*") if path.name.startswith((".partial-", ".tmp"))]


def _check_painted(project: Project, saved: list[int]) -> None:
    case = project.cases.get(PAINTED)
    numbers = [revision.number for revision in project.annotations.kept(case)]
    assert {number for number in saved if status_of(number) != "draft"} | set(saved[-1:]) <= set(numbers)
    for number in numbers:
        assert np.array_equal(project.annotations.load(case, number).array, mask_of(number, case.grid.shape))


def _edit_for_ever(root: str) -> None:
    """What a viewer writes, as fast as it can. Prints each revision once it is saved."""
    project = Project.open(root)
    for count in itertools.count():
        print(save_next(project).number, flush=True)
        if count % 4 == 3:
            project.classes.recolour(1, f"#{count:06x}")
            project.focus = PAINTED
            project.relink(project.root)  # Writes the list of cases.


if __name__ == "__main__":
    _edit_for_ever(sys.argv[1])
