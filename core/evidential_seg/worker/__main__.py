"""`python -m evidential_seg.worker FOLDER RELEASE [MEETING]`. Every release must take these arguments."""

import gc
import os
import signal
import sys
import traceback
from pathlib import Path

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import heartbeat
from evidential_seg.jobs.slurm import SLURM_FOLDER
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.events import Dequeued, Ended, Queued
from evidential_seg.specs.version import VERSION
from evidential_seg.worker.context import Context


def _work(context: Context, release: str) -> bool:
    """Whether the job ran to its end."""
    if release != VERSION:
        raise UserError(
            f"The engine's environment has Evidential Seg {VERSION}, but this program is {release}.",
            f"Install napari-evidential-seg {release} for {sys.executable}.",
        )
    gc.disable()  # Importing torch leaves no garbage, but looking for some takes a sixth of the time.
    from evidential_seg.engine import ranks
    from evidential_seg.worker.work import work

    gc.freeze()
    gc.enable()
    if context.meeting:
        ranks.join(context.meeting.with_suffix(".torch"), context.rank, int(os.environ["WORLD_SIZE"]))
    if _is_in_slurm(context.job) or context.job.status().state == "queued":
        context.emit(Dequeued())
    complete = work(context)
    # The job has not ended before its last rank has.
    return ranks.totals(not complete) == [0]


def _is_in_slurm(job: Job) -> bool:
    return (job.folder / SLURM_FOLDER).exists()


def _ending(context: Context, release: str) -> Ended | Queued:
    try:
        if _work(context, release):
            return Ended(outcome="finished")
        if context.job.pause_path.exists() and not context.job.stop_path.exists():
            return Queued(waiting_for="Slurm, which took its machine back")
        return Ended(outcome="stopped")
    except UserError as error:
        return Ended(outcome="failed", cause=error.cause, remedy=error.remedy)
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            trouble = disk_trouble(error)
            return Ended(outcome="failed", cause=trouble.cause, remedy=trouble.remedy)
        traceback.print_exc()
        cause = f"The engine failed with {type(error).__name__}: {str(error).rstrip('.')}."
        return Ended(outcome="failed", cause=cause, remedy=f"The details are in {context.job.output_path}.")


def main(folder: str, release: str, meeting: str | None = None) -> None:
    job = Job(Path(folder))
    context = Context(job, Path(meeting) if meeting else None)
    ask_to_end = job.pause_path if _is_in_slurm(job) else job.stop_path
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda number, frame: ask_to_end.touch())
    with heartbeat(job.folder):
        context.emit(ending := _ending(context, release))
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is on disk, and tearing torch down would hold the device for another second.
    os._exit(isinstance(ending, Ended) and ending.outcome == "failed")  # torchrun then ends the other ranks.


if __name__ == "__main__":
    main(*sys.argv[1:])
