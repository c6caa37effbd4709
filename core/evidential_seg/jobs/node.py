"""Running one machine's part of a job that was started elsewhere."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from evidential_seg.jobs.command import LAUNCH_FILE, Launch
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import heartbeat
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import read_record

# Or a time limit that is too short to get anything done would requeue a job for ever.
_MOST_RESTARTS = 50
_PARTING_SECONDS = 10


def join(job: Job | None) -> Job:
    """Adds this machine to a job that waits for more. Returns when the job has ended."""
    launch = job and read_record(job.folder / LAUNCH_FILE, Launch)
    if not job or not launch or job.status().state != "queued":
        raise UserError("No job is waiting for another machine.", "Start one with --nodes first.")
    with _start(job, launch, attempt=0) as process:
        while process.poll() is None and job.status().is_live:
            time.sleep(0.5)
        with suppress(subprocess.TimeoutExpired):  # The other machines wait for torchrun's goodbye.
            process.wait(_PARTING_SECONDS)
        process.terminate()
    if job.status().is_live:
        raise UserError("The engine on this machine ended early.", f"See why in {job.output_path}.")
    job.wait()
    return job


def run_in_slurm(folder: Path, launch: Launch) -> None:
    """Slurm sends SIGTERM to pre-empt or cancel, and requeues by itself. SIGUSR2 warns of the time limit."""
    job, attempt = Job(folder), int(os.environ.get("SLURM_RESTART_COUNT", 0))
    if not job.status().is_live:  # It was stopped from a machine that cannot reach Slurm.
        return
    job.pause_path.unlink(missing_ok=True)
    received = set()

    def pause(number: int, frame: object) -> None:
        received.add(number)
        job.pause_path.touch()

    signal.signal(signal.SIGUSR2, signal.SIG_IGN)  # The engine inherits this. The warning would kill it.
    with heartbeat(folder), _start(job, launch, attempt):
        signal.signal(signal.SIGUSR2, pause)
        signal.signal(signal.SIGTERM, pause)
    timed_out = received == {signal.SIGUSR2} and job.status().state == "queued"
    if timed_out and attempt < _MOST_RESTARTS and os.environ["SLURM_NODEID"] == "0":
        subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]], check=True)


def _start(job: Job, launch: Launch, attempt: int) -> "subprocess.Popen[bytes]":
    with job.output_path.open("ab") as output:
        return subprocess.Popen(
            launch.command(sys.executable, job.folder, attempt),
            env=launch.environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
