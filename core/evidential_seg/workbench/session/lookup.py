"""A part that shows the answer to a slow question about the project, and asks only while someone looks."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from psygnal import Signal

from evidential_seg.project.intake import Track
from evidential_seg.workbench.project import Project
from evidential_seg.workbench.session.context import Context, Part

T = TypeVar("T")
_LEAST_SECONDS_APART = 2.0


class _Abandoned(Exception):
    pass


class Lookup(Part, Generic[T]):
    changed = Signal()
    """`found` or `progress` differs."""

    def __init__(self, context: Context, lane: str) -> None:
        super().__init__(context)
        self.found: T | None = None
        self.progress = ""
        """What to say while nothing is `found`."""
        self._lane, self._doing = lane, ""
        self._is_stale, self._turn = True, 0

    def outdate(self) -> None:
        """What was found stays on show until the new answer comes."""
        self._is_stale = True

    def reset(self) -> None:
        self._abandon()
        self.found, self.progress = None, ""
        self.changed.emit()

    def poll(self) -> None:
        if self._is_stale and self._question() and self._is_due(self._lane, _LEAST_SECONDS_APART):
            self._ask()
        if (
            self.found is None
            and self._context.background.is_busy(self._lane)
            and self._doing != self.progress
        ):
            self.progress = self._doing
            self.changed.emit()

    def _question(self) -> Callable[[Project, Track], T] | None:
        """It is answered in the background. None while nobody looks."""
        raise NotImplementedError

    def _abandon(self) -> None:
        self._context.background.forget(self._lane)
        self._is_stale, self._turn = True, self._turn + 1

    def _ask(self) -> None:
        self._abandon()
        question, turn = self._question(), self._turn
        if question is None or self._context.opened is None:
            return

        def track(items: Sequence[Any], title: str) -> Iterator[Any]:
            for number, item in enumerate(items, 1):
                if turn != self._turn:
                    raise _Abandoned
                self._doing = f"{title}: {number} of {len(items)}…"
                yield item

        project, self._is_stale, self._doing = self._context.project, False, ""
        self._run(self._lane, lambda: question(project, track), self._show, self._failed)

    def _show(self, found: T | None) -> None:
        if found != self.found or self.progress:
            self.found, self.progress = found, ""
            self.changed.emit()

    def _failed(self, error: BaseException) -> None:
        self._show(None)
        self._context.messages.fail(error)
