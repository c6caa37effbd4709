"""Where a job stands, summed up from its events."""

from typing import Any, Literal

from evidential_seg.specs import events
from evidential_seg.specs.base import Spec
from evidential_seg.specs.problems import Problem

State = Literal[
    "queued", "starting", "training", "predicting", "finished", "stopped", "failed", "interrupted"
]


class JobStatus(Spec):
    """`interrupted` means that the process vanished without a word. `cause` explains that and `failed`."""

    state: State = "starting"
    started_at: float | None = None
    waiting_for: str = ""
    """While queued."""
    plan: tuple[str, ...] = ()
    step: int = 0
    fraction: float = 0.0
    """Of training."""
    seconds_left: float | None = None
    trained: bool = False
    predicted: int = 0
    to_predict: int = 0
    notices: tuple[events.Notice, ...] = ()
    problems: tuple[Problem, ...] = ()
    cause: str = ""
    remedy: str = ""

    @property
    def is_live(self) -> bool:
        return self.state in ("queued", "starting", "training", "predicting")

    @property
    def phase_fraction(self) -> float:
        """How much of the training, or of the predicting that follows it, is done."""
        return self.predicted / max(self.to_predict, 1) if self.state == "predicting" else self.fraction

    def describe(self) -> str:
        """A few words to put beside a progress bar."""
        if self.state == "queued":
            return f"Queued: waiting for {self.waiting_for}"
        if self.state == "predicting":
            return f"Predicted {self.predicted} of {self.to_predict}"
        if self.state != "training" or self.seconds_left is None:
            return self.state.capitalize()
        minutes, seconds = divmod(round(max(self.seconds_left, 0)), 60)
        return f"Training: step {self.step}, {minutes}:{seconds:02d} left"

    def after(self, event: events.Event) -> "JobStatus":
        return self.model_copy(update=self._changes(event))

    def _changes(self, event: events.Event) -> dict[str, Any]:
        match event:
            case events.Started():
                return {
                    "state": "starting",
                    "started_at": event.time,
                    "seconds_left": None,
                    "problems": (),
                    "cause": "",
                    "remedy": "",
                }
            case events.Queued():
                return {"state": "queued", "waiting_for": event.waiting_for, "seconds_left": None}
            case events.Dequeued():
                return {"state": "starting", "started_at": event.time}
            case events.Planned():
                return {"state": "training", "plan": event.lines}
            case events.Progress(step=step, fraction=fraction, seconds_left=left):
                return {"state": "training", "step": step, "fraction": fraction, "seconds_left": left}
            case events.ModelSaved():
                return {"step": event.step}
            case events.Trained():
                return {"trained": True, "fraction": 1.0, "seconds_left": None}
            case events.Predicting():
                return {"state": "predicting", "predicted": 0, "to_predict": event.total}
            case events.Predicted():
                return {"predicted": self.predicted + 1}
            case events.Notice():
                return {"notices": (*self.notices, event)}
            case events.CaseFailed() if event.problem not in self.problems:
                return {"problems": (*self.problems, event.problem)}
            case events.Ended(outcome=outcome, cause=cause, remedy=remedy):
                return {"state": outcome, "seconds_left": None, "cause": cause, "remedy": remedy}
        return {}
