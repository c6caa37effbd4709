"""Starting, watching and stopping the project's job. It also finds a run that any other program started."""

from collections.abc import Callable, Sequence
from typing import Any

from psygnal import Signal

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.status import JobStatus
from evidential_seg.specs import events
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import METHODS, method_spec
from evidential_seg.specs.model import ModelMetadata
from evidential_seg.specs.request import TrainRequest
from evidential_seg.specs.wording import remarks
from evidential_seg.workbench.session.case_list import CaseList
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.curves import LossCurves, extend_curves
from evidential_seg.workbench.session.editor import LANE as SAVING
from evidential_seg.workbench.session.editor import Editor
from evidential_seg.workbench.session.watch import Look, Watch

DEVICES = ("auto", "cpu", "cuda", "mps")
RECIPES = {"auto": "fitted to the time", "paper": "the paper's (needs a GPU)"}

_LANE = "job"
_LOOK_SECONDS = 0.4


class Monitor(Part):
    changed = Signal()
    ended = Signal(JobStatus)
    """A job that this session saw alive is over."""
    predicted = Signal()
    """That job has left predictions: a panel that shows the training goes on to the review."""

    def __init__(self, context: Context, cases: CaseList, editor: Editor) -> None:
        super().__init__(context)
        self._cases, self._editor = cases, editor
        self._clear()

    def _clear(self) -> None:
        self.status: JobStatus | None = None
        """Of the live job, or else the last. It has `describe()` and `phase_fraction` for a progress bar."""
        self.run: int | None = None
        self.run_status: JobStatus | None = None
        """Of the last training run, with its `plan` in plain words."""
        self.curves: LossCurves = {}
        """That run's (step, value) points for each loss."""
        self.model: ModelMetadata | None = None
        """The one in use: the latest, unless the user went back."""
        self.kind = "train"
        """Of the job that `status` is about: "train", "refresh" or "compare"."""
        self.stopping = False
        self._starting = self._predict_after_stop = False
        self._device = "auto"
        self._watch = Watch()

    @property
    def is_live(self) -> bool:
        return self._starting or bool(self.status and self.status.is_live)

    @property
    def is_training(self) -> bool:
        """While it only predicts, a new run may be started."""
        return (self._starting and self.kind == "train") or bool(
            self.run_status and self.run_status.is_live and not self.run_status.trained
        )

    @property
    def is_comparing(self) -> bool:
        return self.kind == "compare" and self.is_live

    @property
    def can_train(self) -> bool:
        """Also whether any other job may be started."""
        return bool(self._cases.names) and not (self._starting or self.is_training or self.is_comparing)

    @property
    def method(self) -> str:
        """The one to offer first: training continues only within a method."""
        return self.model.plan.method if self.model else TrainRequest.model_fields["method"].default

    @property
    def rivals(self) -> list[tuple[tuple[str, ...], str]]:
        """Choices for `compare`, with their titles."""
        ours, others = self.method, [name for name in METHODS if name != self.method]
        title = method_spec(ours).title
        return [
            *([((), "Do the unlabelled scans help?")] if method_spec(ours).uses_unlabelled else []),
            *(((ours, name), f"{title} against {METHODS[name].title}") for name in others),
            ((ours, *others), f"All {len(METHODS)} methods"),
        ]

    @property
    def can_resume(self) -> bool:
        return not self.is_live and bool(self.run_status and self.run_status.state != "finished")

    @property
    def can_predict(self) -> bool:
        return self.model is not None and not self.is_live

    @property
    def warnings(self) -> list[str]:
        statuses = [each for each in (self.run_status, self.status) if each]
        notices = dict.fromkeys(notice for each in statuses for notice in each.notices)
        failures = dict.fromkeys(f"{each.cause} {each.remedy}" for each in statuses if each.cause)
        return [*failures, *remarks(notices, dict.fromkeys(p for each in statuses for p in each.problems))]

    @verb
    def start(self, **request: Any) -> None:
        """Takes `minutes` or `steps`, and `method`, `device` or any other option of `Project.train`."""
        project, self._device = self._context.project, request.get("device", "auto")
        self._launch("train", lambda: project.train(background=True, **request))

    @verb
    def resume(self) -> None:
        project = self._context.project
        self._launch("train", lambda: project.resume(background=True))

    @verb
    def predict(self) -> None:
        """Brings every case's prediction up to date. It happens by itself after training."""
        project = self._context.project
        self._launch("refresh", lambda: project.predict(device=self._device, background=True))

    @verb
    def validate(self) -> None:
        """Scores each run on the cases that are set aside."""
        project = self._context.project
        if not self._cases.set_aside():
            raise UserError("No case is set aside.", "Set some patients aside first.")
        self._launch("refresh", lambda: project.validate(device=self._device, background=True))

    @verb
    def use_model(self, run: int) -> None:
        """The cases are predicted with that run's model, and training continues from it."""
        project = self._context.project
        self._launch("refresh", lambda: project.use_model(run, device=self._device, background=True))

    @verb
    def compare(self, methods: Sequence[str], **request: Any) -> None:
        """`methods` is one of `rivals`. `request` is as for `start`, and holds for each method."""
        project = self._context.project
        if not self._cases.set_aside():
            raise UserError("There is nothing to score the methods on.", "Set some patients aside first.")
        self._launch("compare", lambda: project.compare(methods, background=True, **request))

    @verb
    def stop(self) -> None:
        """Stopped training keeps its model, and the cases are then predicted. A second call kills the job."""
        project, force = self._context.project, self.stopping
        self._predict_after_stop = self.is_training and not force
        self.stopping = self.is_live
        self._run(SAVING, lambda: project.stop(wait=False, force=force))
        self.changed.emit()

    def reset(self) -> None:
        self._context.background.forget(_LANE)
        self._clear()
        self.changed.emit()

    def poll(self) -> None:
        if self._is_due(_LANE, _LOOK_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        project, watch = self._context.project, self._watch
        self._run(_LANE, lambda: watch.look(project), self._show)

    def _launch(self, kind: str, start: Callable[[], Job | None]) -> None:
        project, watch = self._context.project, self._watch

        def failed(error: BaseException) -> None:
            self._starting = False
            self.changed.emit()
            self._context.messages.fail(error)

        def started(job: Job | None) -> None:
            self._run(
                _LANE, lambda: watch.look(project, job), lambda look: self._show(look, fresh=True), failed
            )

        self._starting, self.kind = True, kind
        self._editor.flush()
        self._run(SAVING, start, started, failed)  # Behind any save, so that the run's snapshot holds it.
        self.changed.emit()

    def _show(self, look: Look, fresh: bool = False) -> None:
        was_live = fresh or bool(self.status and self.status.is_live)
        differs = fresh or look.news or (look.status, look.model) != (self.status, self.model)
        if look.run != self.run:
            self.curves = {}
        self.run, self.run_status, self.status, self.model = (
            look.run,
            look.run_status,
            look.status,
            look.model,
        )
        self._starting &= not fresh
        self.kind = self.kind if self._starting else look.kind
        extend_curves(self.curves, look.news)
        if was_live and (
            cases := {e.case for e in look.news if isinstance(e, events.Predicted | events.Previewed)}
        ):
            self._cases.refresh(cases)
        if was_live and self.status and not self.status.is_live:
            self._end(self.status)
        if differs:
            self.changed.emit()

    def _end(self, status: JobStatus) -> None:
        predict, self._predict_after_stop, self.stopping = self._predict_after_stop, False, False
        if status.cause:
            self._context.messages.fail(UserError(status.cause, status.remedy))
        elif predict and self.model:
            self.predict()
        self.ended.emit(status)
        if status.state == "finished" and self.kind != "compare":
            self.predicted.emit()
