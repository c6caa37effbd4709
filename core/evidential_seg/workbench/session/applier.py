"""Applying a saved model to an image that is open in the viewer. It needs no project."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from psygnal import Signal

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.jobs.status import JobStatus
from evidential_seg.project.cases import Case, Catalogue
from evidential_seg.project.label_files import read_layer
from evidential_seg.project.outputs import OutputFolder
from evidential_seg.project.predictions import MASK
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import ModelMetadata, read_model_metadata
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume
from evidential_seg.workbench.predicting import Model
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.layers import Layer, layers_of

_LANE = "apply"
_LOOK_SECONDS = 0.3
_CASE = "image"


@dataclass(frozen=True)
class Applied:
    name: str
    classes: tuple[LabelClass, ...]
    volumes: Mapping[Layer, Volume]
    """On the grid of the first channel."""


@dataclass(frozen=True)
class _Task:
    name: str
    model: Model
    grid: Grid
    folder: Path
    job: Job


class Applier(Part):
    changed = Signal()
    """`is_live` differs."""
    finished = Signal(Applied)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.is_live = False
        self._task: _Task | None = None

    @verb
    def describe(self, model: Path | None) -> ModelMetadata:
        """Has the `channels` that the model needs, and its `classes`. None is the project's latest model."""
        return self._model(model).metadata

    @verb
    def start(self, model: Path | None, name: str, channels: Sequence[Volume], device: str = "auto") -> None:
        """`channels` are in the model's order."""
        loaded, interpreter = self._model(model), self._context.interpreter
        if self.is_live:
            raise UserError("A model is already being applied.", "Wait for it to end.")
        if len(channels) != len(needed := loaded.metadata.channels):
            raise UserError(f"The model needs the channels {', '.join(needed)}.", "Choose an image for each.")
        self._set_live(True)
        self._run(
            _LANE, lambda: _begin(loaded, name, channels, device, interpreter), self._begun, self._failed
        )

    def cancel(self) -> None:
        """Waits for the job to have started, so that its copy of the image is removed."""
        while self.is_live and self._task is None:
            self._context.background.deliver(0.05)
        if task := self._task:
            self._context.background.forget(_LANE)
            task.job.stop(force=True)
            self._end()

    def poll(self) -> None:
        if (task := self._task) and self._is_due(_LANE, _LOOK_SECONDS):
            self._run(_LANE, lambda: _result(task, task.job.status()), self._looked, self._failed)

    def _model(self, path: Path | None) -> Model:
        return Model(path.absolute(), read_model_metadata(path)) if path else Model.of(self._context.project)

    def _begun(self, task: _Task) -> None:
        self._task = task

    def _looked(self, applied: Applied | None) -> None:
        if applied:
            self._end()
            self.finished.emit(applied)

    def _failed(self, error: BaseException) -> None:
        self._end()
        self._context.messages.fail(error)

    def _end(self) -> None:
        if self._task:
            shutil.rmtree(self._task.folder, ignore_errors=True)
        self._task = None
        self._set_live(False)

    def _set_live(self, live: bool) -> None:
        self.is_live = live
        self.changed.emit()


def _begin(
    model: Model, name: str, channels: Sequence[Volume], device: str, interpreter: Interpreter
) -> _Task:
    folder = Path(tempfile.mkdtemp(prefix="evseg-apply-")).resolve()
    try:
        sources = {}
        for number, (channel, volume) in enumerate(zip(model.metadata.channels, channels, strict=True)):
            sources[channel] = Source(path=folder / f"{number}.nii")
            write_volume(sources[channel].path, volume, durable=False)
        scans = Catalogue(cases=(Case.inspect(_CASE, sources),))
        job = model.start(scans, folder / "out", interpreter, maps=True, device=device)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return _Task(name, model, channels[0].grid, folder, job)


def _result(task: _Task, status: JobStatus) -> Applied | None:
    if status.is_live:
        return None
    if not status.predicted:
        reason = status.problems[0] if status.problems else status
        raise UserError(reason.cause or "The model was stopped.", reason.remedy)
    out, metadata = OutputFolder(task.folder / "out"), task.model.metadata
    volumes = {
        layer: read_layer(
            out.mask_path(_CASE) if layer.name == MASK else out.layer_path(_CASE, layer.name), task.grid
        )
        for layer in layers_of(metadata.plan.method)
    }
    return Applied(task.name, metadata.classes, volumes)
