"""Threads for slow work, whose results come back to the thread of the panel."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from evidential_seg.workbench.session.messages import Messages

T = TypeVar("T")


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
