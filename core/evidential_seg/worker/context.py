"""The worker's side of its job's folder."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.log import EventLog
from evidential_seg.project.store import Store
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import CaseFailed, Ended, Event, Notice, Predicted, Queued
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import locked


class Context:
    def __init__(self, job: Job, meeting: Path | None = None) -> None:
        """`meeting` starts the names of the files that the ranks share, if there are several."""
        self.job = job
        self.meeting = meeting
        self.rank = int(os.environ["RANK"]) if meeting else 0
        self._log = EventLog(job.events_path)
        self._turn = threading.Lock()

    def should_stop(self) -> bool:
        return self.job.stop_path.exists() or self.job.pause_path.exists()

    def emit(self, event: Event) -> None:
        """The leader speaks for the job. Other ranks tell only of their own cases, and of failure."""
        if self.meeting is None:
            self._log.append(event)
        elif self.rank == 0 or _is_own_news(event):
            over = self.meeting.with_suffix(".over")
            with self.alone():
                if not over.exists():  # Once one rank has failed, the others' errors only follow from that.
                    self._log.append(event)
                if isinstance(event, Ended | Queued):
                    over.touch()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keeps the other ranks out. On a network drive, appends from two machines overwrite each other."""
        if self.meeting is None:
            yield
        else:
            with self._turn, locked(self.meeting):
                yield

    @cached_property
    def store(self) -> Store:
        """Only for a job whose folder lies in a project."""
        return Store(self.job.folder.parent.parent)

    def report(self, case: str, error: UserError) -> None:
        self.emit(CaseFailed(problem=Problem.of(case, error)))


def _is_own_news(event: Event) -> bool:
    match event:
        case Predicted() | CaseFailed() | Notice(case=str()) | Ended(outcome="failed"):
            return True
    return False
