"""What the parts of a session share: the project, messages to the user, and threads for slow work."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from evidential_seg.jobs.launch import Interpreter
from evidential_seg.specs.errors import UserError
from evidential_seg.workbench.project import Project
from evidential_seg.workbench.session.background import Background
from evidential_seg.workbench.session.messages import Messages

T = TypeVar("T")
P = ParamSpec("P")
PartT = TypeVar("PartT", bound="Part")


class Context:
    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.messages = Messages()
        self.background = Background(self.messages)
        self.opened: Project | None = None

    @property
    def project(self) -> Project:
        if self.opened is None:
            raise UserError("No project is open.", "Open a project, or a folder of scans.")
        self.opened.interpreter = self.interpreter
        return self.opened


class Part:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._run = context.background.run
        self._last_turn = 0.0

    def _is_due(self, lane: str, seconds: float) -> bool:
        """For a part's one recurring job, which never queues up behind itself."""
        if time.monotonic() - self._last_turn < seconds or self._context.background.is_busy(lane):
            return False
        self._last_turn = time.monotonic()
        return True


def verb(method: Callable[Concatenate[PartT, P], T]) -> Callable[Concatenate[PartT, P], T | None]:
    """A method that posts its `UserError` or `OSError`, and then returns None."""

    @wraps(method)
    def reporting(self: PartT, /, *arguments: P.args, **options: P.kwargs) -> T | None:
        with self._context.messages.reporting():
            return method(self, *arguments, **options)
        return None

    return reporting
