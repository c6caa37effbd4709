"""Applying a model to scans, with or without a project, and writing the masks to a folder."""

import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evidential_seg.jobs.job import Job, Watcher
from evidential_seg.jobs.launch import Interpreter, start
from evidential_seg.project.cases import CATALOGUE_FILE, Catalogue
from evidential_seg.project.outputs import TABLE, OutputFolder
from evidential_seg.project.store import Store
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.model import ModelMetadata, read_model_metadata
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import write_record
from evidential_seg.specs.tasks import PredictTask
from evidential_seg.volumes.answers import Answers

DEFAULT_OUT = "evseg-predictions"
_JOB_PREFIX = "evseg-job-"
_KEEP_JOB_SECONDS = 24 * 3600


def predict(
    model: str | os.PathLike[str],
    images: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    maps: bool = False,
    device: str = "auto",
    answers: Answers | None = None,
    interpreter: Interpreter | None = None,
    background: bool = False,
    watcher: Watcher | None = None,
) -> Job:
    """Applies a model file. `Project.predict` does the same with a project's current model."""
    loaded = Model(Path(model).absolute(), read_model_metadata(Path(model)))
    scans = loaded.find(Path(images), answers)
    job = loaded.start(scans, out, interpreter or Interpreter(), maps=maps, device=device)
    if not background:
        job.wait(watcher)
    return job


def nothing_usable(path: Path, problems: Sequence[Problem]) -> UserError:
    if not problems:
        return UserError(f"No scans were found in {path}.", "Name a scan, or a folder that holds scans.")
    first = problems[0]
    others = f" {len(problems) - 1} more cannot be used either." if problems[1:] else ""
    return UserError(f"Nothing in {path} can be used. {first.case}: {first.cause}{others}", first.remedy)


@dataclass(frozen=True)
class Model:
    path: Path
    metadata: ModelMetadata

    @classmethod
    def of(cls, store: Store) -> Self:
        """The current model, under the class names, settings and regions that the project has now."""
        path = store.runs.current_model_path()
        metadata = read_model_metadata(path)
        classes = store.classes.updated(metadata.classes)
        regions = store.regions.within(label.value for label in classes)
        return cls(path, metadata.model_copy(update={"classes": classes, "regions": regions}))

    def find(self, images: Path, answers: Answers | None) -> Catalogue:
        from evidential_seg.project.intake import inspect_cases
        from evidential_seg.volumes.discovery import find_cases

        found = find_cases(images, None, answers or Answers())
        cases, problems = inspect_cases(found.cases, self.metadata.channels)
        if not cases:
            raise nothing_usable(images, [*found.problems, *problems])
        return Catalogue(cases=tuple(cases), problems=(*found.problems, *problems))

    def start(
        self,
        scans: Catalogue,
        out: str | os.PathLike[str] | None,
        interpreter: Interpreter,
        *,
        maps: bool,
        device: str,
    ) -> Job:
        if interpreter.nodes > 1 and interpreter.slurm is None:
            raise UserError("Other machines can join only a project's job.", "Use one machine, or Slurm.")
        output = OutputFolder(Path(out or DEFAULT_OUT).resolve())
        method = method_spec(self.metadata.plan.method)
        layers = [each.name for each in (*method.branches, *method.maps)] if maps else []
        targets = [output.root / TABLE]
        for case in scans.cases:
            targets += [output.mask_path(case.name), *(output.layer_path(case.name, name) for name in layers)]
        output.check_free(targets, scans=(file for case in scans.cases for file in case.files()))
        output.root.mkdir(parents=True, exist_ok=True)
        # A cluster's nodes share the home folder, but not the temporary one.
        shared = Path.home() / ".cache" / "evseg"
        folder = _new_job_folder(Path(tempfile.gettempdir()) if interpreter.slurm is None else shared)
        write_record(folder / CATALOGUE_FILE, scans)
        task = PredictTask(
            model=self.path,
            out=output.root,
            classes=self.metadata.classes,
            regions=self.metadata.regions,
            maps=maps,
            device=device,
        )
        return start(folder, task, interpreter)


def _new_job_folder(parent: Path) -> Path:
    """Such a job needs no project, so its log goes to a private temporary folder, which is kept for a day."""
    parent.mkdir(parents=True, exist_ok=True)
    for old in map(Job, parent.glob(f"{_JOB_PREFIX}*")):
        with suppress(OSError, UserError):
            if time.time() - old.events_path.stat().st_mtime > _KEEP_JOB_SECONDS and not old.status().is_live:
                shutil.rmtree(old.folder)
    return Path(tempfile.mkdtemp(prefix=_JOB_PREFIX, dir=parent)).resolve()
