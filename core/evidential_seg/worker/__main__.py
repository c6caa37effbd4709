"""`python -m evidential_seg.worker FOLDER RELEASE`. Every release must take these two arguments."""

import os
import signal
import sys
import traceback
from pathlib import Path

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import heartbeat
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.events import Ended
from evidential_seg.specs.tasks import PredictTask, RefreshTask, TrainTask
from evidential_seg.specs.version import VERSION
from evidential_seg.worker.context import Context


def _work(context: Context, release: str) -> bool:
    """Whether the job ran to its end."""
    if release != VERSION:
        raise UserError(
            f"The engine's environment has Evidential Seg {VERSION}, but this program is {release}.",
            f"Install napari-evidential-seg {release} for {sys.executable}.",
        )
    from evidential_seg.worker import predicting, training

    match task := context.job.task:
        case TrainTask():
            return training.run(context, task)
        case RefreshTask():
            return predicting.refresh_project(context, task.device)
        case PredictTask():
            return predicting.write_folder(context, task)


def _ending(context: Context, release: str) -> Ended:
    try:
        return Ended(outcome="finished" if _work(context, release) else "stopped")
    except UserError as error:
        return Ended(outcome="failed", cause=error.cause, remedy=error.remedy)
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            trouble = disk_trouble(error)
            return Ended(outcome="failed", cause=trouble.cause, remedy=trouble.remedy)
        traceback.print_exc()
        cause = f"The engine failed with {type(error).__name__}: {str(error).rstrip('.')}."
        return Ended(outcome="failed", cause=cause, remedy=f"The details are in {context.job.output_path}.")


def main(folder: str, release: str) -> None:
    context = Context(Job(Path(folder)))
    signal.signal(signal.SIGTERM, lambda number, frame: context.job.stop())
    with heartbeat(context.job.folder):
        context.emit(_ending(context, release))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Everything is on disk, and tearing torch down would hold the device for another second.


if __name__ == "__main__":
    main(*sys.argv[1:])
