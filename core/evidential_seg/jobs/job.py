"""A handle on a job, whoever started it."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from evidential_seg.jobs.liveness import SILENCE_SECONDS, beat_within, is_alive, kill
from evidential_seg.jobs.log import EventLog
from evidential_seg.jobs.slurm import SLURM_FOLDER, Submission
from evidential_seg.jobs.status import JobStatus
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Ended, Event, Queued
from evidential_seg.specs.records import read_record
from evidential_seg.specs.tasks import Task, TaskFile

Watcher = Callable[[Event, JobStatus], None]
"""Gets each event, and the status that follows from it."""

_POLL_SECONDS = 0.1
_ASK_SLURM_AFTER_SECONDS = 6.0
_OUTPUT_TAIL_BYTES = 1500
_FULL_DISK_BYTES = 1_000_000


class Job:
    """Attaches to the job in `folder`. Only `wait` blocks. Use one instance per thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.task_path = folder / "task.json"
        self.events_path = folder / "events.jsonl"
        self.output_path = folder / "output.txt"
        self.stop_path = folder / "stop"
        self.pause_path = folder / "pause"
        """Like `stop_path`, but the job goes back to Slurm's queue."""
        self._log = EventLog(self.events_path)
        self._status = JobStatus()
        self._unseen: list[tuple[Event, JobStatus]] = []

    @property
    def task(self) -> Task:
        file = read_record(self.task_path, TaskFile)
        if file is None:
            raise UserError(f"{self.folder} does not say what its job was.", "Start a new one.")
        return file.task

    def status(self) -> JobStatus:
        self._catch_up()
        if not self._status.is_live:
            return self._status
        submission = Submission.of(self.folder)
        if submission and (status := self._status_in_slurm(submission)):
            return status
        if not submission and is_alive(self.folder):
            return self._status
        self._catch_up()  # It may have written its last line just before it went.
        return self._vanished(submission) if self._status.is_live else self._status

    def poll(self, watcher: Watcher) -> JobStatus:
        """Tells `watcher` what this handle has not yet told; at first, that is the whole history."""
        status = self.status()
        unseen, self._unseen = self._unseen, []
        for event, then in unseen:
            watcher(event, then)
        return status

    def stop(self, *, force: bool = False) -> None:
        """Asks the job to save what it has and end. `force` kills it, if it runs here or in Slurm."""
        self.stop_path.touch()
        queued, submission = self.status().state == "queued", Submission.of(self.folder)
        if force or queued:
            killed = submission.cancel(self.folder) if submission else kill(self.folder)
            if killed or queued:
                self._log.append(Ended(outcome="stopped"))

    def wait(self, watcher: Watcher | None = None) -> JobStatus:
        """Raises `UserError` if the job fails or vanishes. Ctrl-C stops the job; a second stops waiting."""
        try:
            status = self._follow(watcher)
        except KeyboardInterrupt:
            self.stop()
            status = self._follow(watcher)
        if status.state in ("failed", "interrupted"):
            raise UserError(status.cause, status.remedy)
        return status

    def _follow(self, watcher: Watcher | None) -> JobStatus:
        while (status := self.poll(watcher or (lambda event, status: None))).is_live:
            time.sleep(_POLL_SECONDS)
        return status

    def _catch_up(self) -> None:
        for event in self._log.read_new():
            self._status = self._status.after(event)
            self._unseen.append((event, self._status))

    def _status_in_slurm(self, submission: Submission) -> JobStatus | None:
        """None if the job is gone. Slurm is asked only while the job itself is silent."""
        queued = self._status.state == "queued"
        if not queued and beat_within(self.folder, _ASK_SLURM_AFTER_SECONDS):
            return self._status
        standing = submission.standing(self.folder)
        if standing is None:
            return self._status if queued or beat_within(self.folder, SILENCE_SECONDS) else None
        if standing.state in ("PENDING", "SUSPENDED"):
            details = ", ".join(filter(None, [f"job {submission.number}", standing.reason]))
            return self._status.after(Queued(waiting_for=f"Slurm ({details})"))
        return self._status if standing.state else None

    def _vanished(self, submission: Submission | None) -> JobStatus:
        output = self.output_path.read_bytes() if self.output_path.exists() else b""
        tail = output[-_OUTPUT_TAIL_BYTES:].decode(errors="replace").strip()
        cause = "The engine's process ended unexpectedly."
        if self.folder.exists() and shutil.disk_usage(self.folder).free < _FULL_DISK_BYTES:
            remedy = "Its disk is full. Free some space, then start again or resume."
        elif submission and (self.pause_path.exists() or not tail):
            cause = f"Slurm's job {submission.number} was cancelled, or ended without finishing."
            remedy = f"Its log is in {self.folder / SLURM_FOLDER}. Start again or resume."
        elif tail:
            cause += f" Its last output was:\n{tail}\n"
            remedy = "Mend what it names, then start again or resume."
        else:
            remedy = "It was killed, perhaps for lack of memory. Start again or resume."
        fields = {"state": "interrupted", "seconds_left": None, "cause": cause, "remedy": remedy}
        return self._status.model_copy(update=fields)
