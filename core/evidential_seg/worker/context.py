"""The worker's side of its job's folder."""

from functools import cached_property

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.log import EventLog
from evidential_seg.project.store import Store
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import CaseFailed
from evidential_seg.specs.problems import Problem


class Context:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.emit = EventLog(job.events_path).append
        self.should_stop = job.stop_path.exists

    @cached_property
    def store(self) -> Store:
        """Only for a job whose folder lies in a project."""
        return Store(self.job.folder.parent.parent)

    def report(self, case: str, error: UserError) -> None:
        self.emit(CaseFailed(problem=Problem.of(case, error)))
