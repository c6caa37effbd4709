"""Which code does which task. Predicting one scan is mostly start-up, so it imports no more than it needs."""

from evidential_seg.specs.tasks import CompareTask, PredictTask, RefreshTask, TrainTask
from evidential_seg.worker import predicting, validating
from evidential_seg.worker.context import Context


def work(context: Context) -> bool:
    """Whether the job ran to its end."""
    match task := context.job.task:
        case TrainTask():
            from evidential_seg.worker import training

            return training.run(context, task)
        case RefreshTask():
            predicted = not task.predict or predicting.refresh_project(context, task.device)
            return predicted and validating.score_runs(context, task.device, announce=not task.predict)
        case CompareTask():
            from evidential_seg.worker import comparing

            return comparing.run(context, task)
        case PredictTask():
            return predicting.write_folder(context, task)
