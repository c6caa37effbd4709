"""What the parts of a session share: the project, messages to the user, and threads for slow work."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from psygnal import Signal

from evidential_seg.jobs.launch import Interpreter
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem
from evidential_seg.workbench.project import Project

T = TypeVar("T")
P = ParamSpec("P")
PartT = TypeVar("PartT", bound="Part")

_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Message:
    """Plain text, which may hold the user's file names: never show it as markup.

    A lasting fault is posted again and again, so show messages in the panel and not in a dialog.
    """

    level: Literal["info", "warning", "error"]
    text: str
    remedy: str = ""


class Messages:
    posted = Signal(Message)
    busy_changed = Signal(str)
    """Long work, such as "Reading headers: 40 of 160". Empty when there is none."""

    def __init__(self) -> None:
        self.busy = ""

    def tell(self, text: str, remarks: Sequence[str] = ()) -> None:
        self.posted.emit(Message("warning" if remarks else "info", "\n".join([text, *remarks])))

    def warn(self, text: str) -> None:
        self.posted.emit(Message("warning", text))

    def fail(self, error: BaseException, lead: str = "") -> None:
        if isinstance(error, OSError):
            error = disk_trouble(error)
        if isinstance(error, UserError):
            cause, remedy = error.cause, error.remedy
        else:
            logging.getLogger(__name__).error("Background work failed", exc_info=error)
            cause, remedy = f"{type(error).__name__}: {error}.", "Please report this, with the log."
        self.posted.emit(Message("error", f"{lead} {cause}".strip(), remedy))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Posts what the user can mend instead of raising it. Panels may use it around their own work."""
        try:
            yield
        except (UserError, OSError) as error:
            self.fail(error)


class Background:
    """Work in one lane is done in order. What follows from it is done by whoever calls `deliver`."""

    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._lanes: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self._pending: list[tuple[str, Future[Any], Callable[[Any], object], Callable[[Any], object]]] = []

    def run(
        self,
        lane: str,
        work: Callable[[], T],
        then: Callable[[T], object] = lambda result: None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        self._pending.append((lane, self._lanes[lane].submit(work), then, failed or self._messages.fail))

    def is_busy(self, lane: str | None = None) -> bool:
        return any(lane in (None, each[0]) for each in self._pending)

    def deliver(self, seconds: float | None = 0) -> None:
        """First waits up to `seconds` for the work in hand."""
        if seconds != 0:
            wait([each[1] for each in self._pending], seconds)
        for entry in [each for each in self._pending if each[1].done()]:
            if entry not in self._pending:
                continue
            self._pending.remove(entry)
            _, future, then, failed = entry
            with self._messages.reporting():
                failed(error) if (error := future.exception()) else then(future.result())

    def forget(self, *lanes: str) -> None:
        """Drops the results of these lanes' work, and skips what has not begun."""
        for entry in [each for each in self._pending if each[0] in lanes]:
            entry[1].cancel()
            self._pending.remove(entry)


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def remarks(notices: Iterable[Notice], problems: Iterable[Problem] = ()) -> list[str]:
    """One line for each distinct remark, with the cases that it is about."""
    cases: dict[str, list[str]] = defaultdict(list)
    for problem in problems:
        cases[f"{problem.cause} {problem.remedy}"].append(problem.case)
    for notice in notices:
        cases[notice.text] += [notice.case] if notice.case else []
    return [f"{some_names(names)}: {text}" if names else text for text, names in cases.items()]
