"""Reading the logs of the project's last run and of its live job. It runs in the background."""

from contextlib import suppress
from dataclasses import dataclass

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.status import JobStatus
from evidential_seg.specs import events
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import ModelMetadata, read_model_metadata
from evidential_seg.workbench.project import Project


@dataclass(frozen=True)
class Look:
    run: int | None
    run_status: JobStatus | None
    status: JobStatus | None
    news: list[events.Event]
    model: ModelMetadata | None
    kind: str


class Watch:
    def __init__(self) -> None:
        self._run: Job | None = None
        self._other: Job | None = None
        self._kind = ""

    def look(self, project: Project, started: Job | None = None) -> Look:
        news: list[events.Event] = []
        run = next(reversed(project.runs.all()), None)
        if run and (self._run is None or self._run.folder != run.folder):
            self._run, self._other = Job(run.folder), None
        status = run_status = self._run.poll(lambda event, _: news.append(event)) if self._run else None
        if run_status and run_status.is_live and not run_status.trained:
            self._other = None
        elif started or not (self._other and self._other.status().is_live):
            live = started or project.live_job()
            if live and live.folder.parent != project.runs.folder:
                self._other, self._kind = Job(live.folder), live.task.kind
        if self._other:
            status = self._other.poll(lambda event, _: news.append(event))
        model = None
        with suppress(UserError):
            model = read_model_metadata(project.runs.current_model_path())
        return Look(
            run.number if run else None,
            run_status,
            status,
            news,
            model,
            self._kind if self._other else "train",
        )
