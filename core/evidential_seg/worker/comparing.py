"""Training and scoring the contenders of a comparison, one after the other."""

import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from evidential_seg.engine.job import Hooks, TrainingJob
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.project.comparisons import ComparisonFolder, HeldOut
from evidential_seg.project.runs import Run
from evidential_seg.review.comparison import Outcome, read_comparison, read_outcome, write_outcome
from evidential_seg.review.comparison_files import draw_plot, write_table
from evidential_seg.specs import events
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import digest_of
from evidential_seg.specs.tasks import CompareTask, Contender
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.volume import Volume
from evidential_seg.worker.context import Context
from evidential_seg.worker.training import training_job
from evidential_seg.worker.validating import score


def run(context: Context, task: CompareTask) -> bool:
    """Returns False if stopped. A method that fails is reported, and the others go on."""
    folder = ComparisonFolder(context.job.folder)
    trials = [_Trial(context, task, folder, contender) for contender in task.contenders]
    warm, finished = False, True
    for trial in trials:
        try:
            if not warm and not read_outcome(trial.run).trained:
                trial.warm_up()
                warm = True
            if not (finished := trial.train() and trial.score()):
                break
        except UserError as error:
            context.report(trial.contender.name, error)
        finally:
            shutil.rmtree(trial.scratch, ignore_errors=True)
    comparison = read_comparison(context.store, folder)
    write_table(comparison)
    draw_plot(comparison)
    return finished


@dataclass
class _Trial:
    context: Context
    task: CompareTask
    folder: ComparisonFolder
    contender: Contender

    @property
    def run(self) -> Run:
        return self.folder.run(self.contender)

    @property
    def scratch(self) -> Path:
        """A cache of its own, so that no method finds the scans prepared by another."""
        return self.context.store.root / "cache" / "comparison"

    def warm_up(self) -> None:
        """A step that is thrown away, or the first method alone would pay for loading libraries and scans."""
        job = self._job(Run(self.scratch))
        request = job.request.model_copy(update={"minutes": None, "steps": 1})
        train(replace(job, request=request), Hooks(should_stop=self.context.should_stop))

    def train(self) -> bool:
        before = read_outcome(self.run)
        if before.trained and self.run.model_path.exists():
            return True
        shutil.rmtree(self.scratch, ignore_errors=True)
        began = time.monotonic() - (before.seconds if self.run.checkpoint_path.exists() else 0)

        def emit(event: events.TrainingEvent) -> None:
            if isinstance(event, events.ModelSaved):
                write_outcome(self.run, Outcome(seconds=time.monotonic() - began))
            else:
                self.context.emit(self._as_part(event))

        trained = train(self._job(self.run), Hooks(emit, self.context.should_stop))
        write_outcome(self.run, Outcome(seconds=time.monotonic() - began, trained=trained))
        return trained

    def score(self) -> bool:
        outcome, stamp = read_outcome(self.run), digest_of([self.folder.holdout_path])
        cases = dict(outcome.cases) if outcome.holdout == stamp else {}
        due = [held for held in self.folder.holdout().cases if held.case.name not in cases]
        predictor = Predictor.load(self.run.model_path, device=self.task.training.request.device)
        for held in due:
            if self.context.should_stop():
                return False
            try:
                cases[held.case.name] = score(
                    self.context.store, predictor, held.case, self._truth(held), held.wanted
                )
            except UserError as error:
                self.context.report(held.case.name, error)
        write_outcome(self.run, outcome.model_copy(update={"holdout": stamp, "cases": cases}))
        return True

    def _job(self, run: Run) -> TrainingJob:
        job = training_job(self.context, self.task.training_of(self.contender), run, time.time())
        return replace(job, cache_dir=self.scratch)

    def _truth(self, held: HeldOut) -> Volume:
        if held.revision:
            return self.context.store.annotations.load(held.case, held.revision)
        names = {label.value: label.name for label in self.task.training.classes}
        return read_mask(held.mask, held.case.grid, names).volume

    def _as_part(self, event: events.TrainingEvent) -> events.TrainingEvent:
        """The event as it bears on the whole comparison."""
        place, count = self.task.contenders.index(self.contender), len(self.task.contenders)
        match event:
            case events.Planned():
                title = f"Method {place + 1} of {count}: {self.contender.name}"
                return event.model_copy(update={"lines": (title, *event.lines)})
            case events.Notice(case=None):
                return event.model_copy(update={"text": f"{self.contender.name}: {event.text}"})
            case events.Progress():
                each = 60 * (self.task.training.request.minutes or 0)
                return events.Progress(
                    step=event.step,
                    fraction=(place + event.fraction) / count,
                    seconds_left=event.seconds_left + each * (count - place - 1),
                    losses={},
                )
        return event
