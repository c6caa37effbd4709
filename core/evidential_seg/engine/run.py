"""The training loop for one plan."""

import math
import uuid

import numpy as np
import torch
from safetensors.torch import load_file

from evidential_seg.engine import ranks
from evidential_seg.engine.cache import PreparedCache
from evidential_seg.engine.clock import Clock, Interval
from evidential_seg.engine.device import Device
from evidential_seg.engine.job import Hooks, TrainingJob
from evidential_seg.engine.learner import Learner
from evidential_seg.engine.methods import build_method
from evidential_seg.engine.model_file import inherit_weights, save_model
from evidential_seg.engine.planning.cohort import Cohort, left_out
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.sampling import Example, Sampler
from evidential_seg.engine.tensor_files import save_tensors
from evidential_seg.engine.unlabelled import UnlabelledPool, label_prepared
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import ModelSaved, Notice, Progress
from evidential_seg.specs.model import ModelMetadata, read_model_metadata
from evidential_seg.specs.plan import Plan

_SAVE_SECONDS = 20.0
# Before this share of a run, and this step, a class that is not predicted yet is no cause for alarm.
_GRACE = 0.25
_GRACE_STEPS = 1000
_STARTING_ANEW = "The last model does not fit this plan, so training starts anew."


class Run:
    def __init__(
        self, job: TrainingJob, hooks: Hooks, cohort: Cohort, cache: PreparedCache, plan: Plan, device: Device
    ) -> None:
        self._job, self._hooks, self._plan, self._device = job, hooks, plan, device
        self._parent_id: str | None = None
        self._unlabelled_seen = 0
        self._learner, step, fraction = self._start_learner()
        if ranks.count() > 1:
            # Each augments in its own way.
            torch.manual_seed(job.request.seed + step + 1_000_003 * ranks.index())
            for case, labels in ranks.share(cohort.labelled):
                cache.image(case), cache.labels(case, labels)
            ranks.wait_for_all()
        self._labelled = [
            Example(cache.image(case).numpy(), cache.labels(case, labels), labels.uncovered)
            for case, labels in cohort.labelled
        ]
        self._unconfirmed_classes = {index for example in self._labelled for index in example.spots if index}

        seed = [job.request.seed % 2**32, step]
        order = np.random.default_rng(seed).permutation(len(cohort.unlabelled))
        self._pool = UnlabelledPool(
            ranks.share([cohort.unlabelled[index] for index in order]),
            cache,
            self._learner.average,
            device,
            {index for index in plan.single_piece_classes if not job.classes[index - 1].keep_all_pieces},
            lambda case, error: hooks.emit(left_out(case, error)),
        )
        largest_shape = np.max([cache.frame(case).shape for case in cohort.cases], axis=0)
        columns = len(job.classes) + 1 if any(example.uncovered for example in self._labelled) else 0
        self._sampler = Sampler(plan, largest_shape, columns, [*seed, ranks.index()], pin=device.is_cuda)
        self._clock = Clock(job.request, job.started_at, step, fraction)
        if job.request.minutes and self._clock.seconds_left < 30 * job.request.minutes * (1 - fraction):
            hooks.emit(Notice(text="Starting up took over half of the time. Train again, or for longer."))

    def train(self) -> bool:
        """Returns False if it was stopped."""
        clock = self._clock
        asking, reporting, saving = Interval(0.2), Interval(1.0), Interval(_SAVE_SECONDS)
        fraction, stopped = self._agree(False)
        while not stopped and (fraction < 1 or not clock.step):
            self._pool.advance(fraction)
            self._learner.step(self._sampler.draw(self._labelled, self._pool.examples), clock.step, fraction)
            clock.step += 1
            if reporting.is_due() or clock.step == 1:
                self._report()
                # An hours-long run logs and saves less often.
                reporting.seconds = min(max(reporting.seconds, clock.seconds_left / 1000), 10)
            if ranks.leads() and saving.is_due():
                self._hooks.on_saved(self._save(resumable=True))
            fraction, stopped = self._agree(asking.is_due() and self._hooks.should_stop())
        self._report()
        if ranks.leads():
            self._save(resumable=fraction < 1)
        return fraction >= 1

    def _agree(self, stop: bool) -> tuple[float, bool]:
        """The leader's clock sets the pace, and any rank can stop them all."""
        own = (self._clock.fraction * ranks.leads(), stop, len(self._pool.seen))
        fraction, stops, seen = ranks.totals(*own)
        self._unlabelled_seen = int(seen)
        return fraction, stops > 0

    def _start_learner(self) -> tuple[Learner, int, float]:
        job = self._job
        torch.manual_seed(job.request.seed)
        method = build_method(self._plan, len(job.channels), len(job.classes) + 1)
        if job.checkpoint_path.exists():
            learner, state = Learner(method, self._device), load_file(job.checkpoint_path)
            learner.restore(state)
            self._parent_id = read_model_metadata(job.model_path).parent_id
            torch.manual_seed(job.request.seed + int(state["step"]))
            return learner, int(state["step"]), float(state["fraction"])
        # The paper's recipe starts from random weights.
        if job.previous_model and not job.request.from_scratch and self._plan.recipe == "auto":
            self._parent_id = inherit_weights(method, job.classes, job.channels, job.previous_model)
            start = "Continuing from the last model." if self._parent_id else _STARTING_ANEW
            self._hooks.emit(Notice(text=start))
        return Learner(method, self._device), 0, 0.0

    def _report(self) -> None:
        clock, losses = self._clock, self._learner.take_losses()
        if not all(map(math.isfinite, losses.values())):
            raise self._diverged()
        if losses:
            self._hooks.emit(
                Progress(
                    step=clock.step, fraction=clock.fraction, seconds_left=clock.seconds_left, losses=losses
                )
            )

    def _diverged(self) -> UserError:
        kept = "The last good model is kept." if self._job.model_path.exists() else "No model was saved."
        return UserError(
            f"The loss became NaN by step {self._clock.step}. {kept}",
            "Check the scans for extreme values, or train again with another seed.",
        )

    def _save(self, resumable: bool) -> Predictor:
        job, learner, clock = self._job, self._learner, self._clock
        if not learner.is_finite():
            raise self._diverged()
        if not resumable or (clock.fraction >= _GRACE and clock.step >= _GRACE_STEPS):
            self._report_unpredicted_classes()
        metadata = ModelMetadata(
            torch=str(torch.__version__),
            id=uuid.uuid4().hex,
            parent_id=self._parent_id,
            plan=self._plan,
            classes=job.classes,
            channels=job.channels,
            steps=clock.step,
            labelled_cases=len(self._labelled),
            unlabelled_cases=self._unlabelled_seen,
        )
        save_model(job.model_path, learner.average, metadata)
        if resumable:
            position = {"step": torch.tensor(clock.step), "fraction": torch.tensor(clock.fraction)}
            save_tensors(job.checkpoint_path, learner.state() | position)
        else:
            job.checkpoint_path.unlink(missing_ok=True)
        self._hooks.emit(ModelSaved(step=clock.step))
        return Predictor(learner.average, metadata, self._device)

    def _report_unpredicted_classes(self) -> None:
        """Once per run, looks for each class in the annotated scans that hold it."""
        missing, self._unconfirmed_classes = self._unconfirmed_classes, set()
        model, tries = self._learner.average, dict.fromkeys(missing, 2)
        for example in self._labelled:
            sought = [index for index in missing & example.spots.keys() if tries[index]]
            if sought:
                image = torch.from_numpy(example.image)
                labels = label_prepared(model, image, self._device, lambda out: model.interpret(out).ensemble)
                missing -= {index for index in missing if (labels == index).any()}
                tries |= {index: tries[index] - 1 for index in sought}
        for index in sorted(missing):
            name = self._job.classes[index - 1].name
            self._hooks.emit(
                Notice(
                    text=f"The model does not predict {name!r} so far. Train longer, or annotate more of it."
                )
            )
