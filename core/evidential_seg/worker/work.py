"""Which code does which task."""

from evidential_seg.specs.tasks import PredictTask, RefreshTask, TrainTask
from evidential_seg.worker import predicting, training
from evidential_seg.worker.context import Context


def work(context: Context) -> bool:
    """Whether the job ran to its end."""
    match task := context.job.task:
        case TrainTask():
            return training.run(context, task)
        case RefreshTask():
            return predicting.refresh_project(context, task.device)
        case PredictTask():
            return predicting.write_folder(context, task)
