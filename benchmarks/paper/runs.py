"""Training one row of a table, and scoring its last weights on the test cases."""

import dataclasses
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evidential_seg.engine.job import Hooks, TrainingJob
from evidential_seg.engine.planning.cohort import survey
from evidential_seg.engine.planning.planner import make_plan
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.review.scoring import mean_score, score_case
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import ModelSaved, Notice, TrainingEvent
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.records import write_record
from evidential_seg.specs.request import TrainRequest

from benchmarks.packs import PackedScan, training_job
from benchmarks.paper.protocols import Protocol
from benchmarks.results import measured

ENSEMBLE = "all"
Scores = dict[str, dict[str, dict[str, float]]]
"""By branch, region and metric."""

# The paper's batch never gives way to memory here.
_UNBOUNDED = Resources(speed=1.0, free_bytes=1e15)


@dataclass(frozen=True)
class Setting:
    method: str = "etc"
    without: tuple[str, ...] = ()
    labelled_share: float | None = None
    """Of the training cases, in place of the split's own labelled ones."""


@dataclass(frozen=True)
class Study:
    """One data set, and the folder in which its runs are kept."""

    protocol: Protocol
    scans: list[PackedScan]
    folder: Path
    steps: int
    seed: int = 0
    device: str = "auto"
    adjust: Callable[[Plan], Plan] = lambda plan: plan

    def labelled(self, setting: Setting) -> int:
        if setting.labelled_share is None:
            return self.count("labelled")
        return max(round(setting.labelled_share * self.count("labelled", "unlabelled")), 1)

    def count(self, *roles: str) -> int:
        return sum(scan.role in roles for scan in self.scans)

    def scores(self, setting: Setting) -> Scores | None:
        """None if the setting needs masks that the set lacks. Goes on from wherever it was interrupted."""
        if any(scan.labels is None for scan in self.scans[: self.labelled(setting)]):
            return None
        job = self.job(setting)
        job.model_path.parent.mkdir(parents=True, exist_ok=True)
        return measured(
            job.model_path.with_name("scores.json"), job.model_path.parent.name, lambda: self._run(job)
        )

    def job(self, setting: Setting) -> TrainingJob:
        labelled = self.labelled(setting)
        training = [scan for scan in self.scans if scan.role != "scored"]
        scans = [
            dataclasses.replace(scan, role="labelled" if place < labelled else "unlabelled")
            for place, scan in enumerate(training)
        ]
        overrides = self.protocol.overrides | {"without": setting.without}
        request = TrainRequest(
            method=setting.method,
            recipe="paper",
            steps=self.steps,
            seed=self.seed,
            device=self.device,
            overrides=overrides,
        )
        parts = [setting.method, *(f"no-{part}" for part in setting.without)]
        name = "_".join([*parts, f"{labelled}-labelled", f"{self.steps}-steps", f"seed-{self.seed}"])
        return dataclasses.replace(
            training_job(scans, request, self.folder / name), cache_dir=self.folder / "cache"
        )

    def plan(self, job: TrainingJob) -> Plan:
        plan = make_plan(job.request, survey(job, Hooks()), len(job.classes) + 1, _UNBOUNDED)
        return self.adjust(self.protocol.imposed_on(plan))

    def _run(self, job: TrainingJob) -> Scores:
        plan = self.plan(job)
        if not job.model_path.exists() or read_model_metadata(job.model_path).steps < self.steps:
            write_record(job.plan_path, plan)
            train(job, Hooks(emit=lambda event: _report(job, event)))
        predictor = Predictor.load(job.model_path, self.device)
        if predictor.metadata.plan != plan:
            raise UserError(
                f"The model in {job.model_path.parent} left the paper's plan, as memory ran out.",
                "Delete that folder, and use a device with more memory.",
            )
        return self._score(predictor)

    def _score(self, predictor: Predictor) -> Scores:
        regions, by_branch = self.protocol.regions, {}
        for scan in self.scans:
            if scan.role == "scored":
                prediction = predictor.predict(scan.image, scan.spacing, maps=True)
                for branch, mask in {ENSEMBLE: prediction.mask, **prediction.branches}.items():
                    by_branch.setdefault(branch, []).append(score_case(mask, scan.labels, (1, 1, 1), regions))
        return {
            branch: {
                region: mean_score(found).model_dump()
                for region in regions
                if (found := [case[region] for case in cases if region in case])
            }
            for branch, cases in by_branch.items()
        }


def _report(job: TrainingJob, event: TrainingEvent) -> None:
    if isinstance(event, ModelSaved):
        print(f"{job.model_path.parent.name}: step {event.step}", file=sys.stderr)
    elif isinstance(event, Notice):
        print(event.text, file=sys.stderr)
