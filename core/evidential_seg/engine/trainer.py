"""Training from start to finish: survey the cases, plan, and run, with a smaller plan if memory runs out."""

import dataclasses
import gc
import shutil

import torch

from evidential_seg.engine import ranks
from evidential_seg.engine.cache import PreparedCache
from evidential_seg.engine.device import Device, choose_device, is_out_of_memory
from evidential_seg.engine.job import Hooks, TrainingJob
from evidential_seg.engine.planning.cohort import Cohort, survey
from evidential_seg.engine.planning.continuation import plan_run
from evidential_seg.engine.planning.description import describe
from evidential_seg.engine.planning.planner import make_plan
from evidential_seg.engine.planning.resources import Resources, step_bytes
from evidential_seg.engine.run import Run
from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice, Planned
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.plan import Plan


def train(job: TrainingJob, hooks: Hooks = Hooks()) -> bool:  # noqa: B008
    """Returns False if it was stopped. A plan that is already at `job.plan_path` is followed as it is."""
    method_spec(job.request.method)
    device = choose_device(job.request.device)
    cohort = survey(job, hooks if ranks.leads() else Hooks(should_stop=hooks.should_stop))
    if ranks.totals(cohort is None) != [0] or cohort is None:
        return False
    classes, plan = len(job.classes) + 1, _agreed_plan(job, cohort, device)

    while True:
        cache = PreparedCache(job.cache_dir, plan.preparation)
        if ranks.leads():
            with atomic_path(job.plan_path) as partial:
                partial.write_text(plan.model_dump_json(indent=2), encoding="utf-8")
            hooks.emit(Planned(lines=(*describe(plan, job, cohort, device), *_describe_ranks(plan))))
            _remove_other_plans(cache)
        try:
            return Run(job, hooks, cohort, cache, plan, device).train()
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if ranks.count() > 1:  # The others are in the middle of a step, and cannot be called back.
                raise UserError(
                    f"Memory ran out on {device}.", "Free it of other programs, or train on one GPU."
                ) from error
        gc.collect()
        torch.cuda.empty_cache()
        smaller = make_plan(
            job.request, cohort, classes, Resources(device.speed, step_bytes(plan, classes) * 0.75)
        )
        if step_bytes(smaller, classes) >= step_bytes(plan, classes):
            raise UserError(f"Even the smallest plan ran out of memory on {device}.", "Close other programs.")
        hooks.emit(Notice(text="Memory ran out, so training goes on with a smaller plan."))
        plan = smaller
        job.checkpoint_path.unlink(missing_ok=True)
        if job.model_path.exists():
            job = dataclasses.replace(job, previous_model=job.model_path)


def _agreed_plan(job: TrainingJob, cohort: Cohort, device: Device) -> Plan:
    """Each rank must be able to hold it, and so it is made for the one with least memory."""
    names = [case.name for case, _ in cohort.labelled]
    if ranks.from_leader(names) != names:
        raise UserError(
            "The machines cannot all read the same annotated scans.",
            "Keep the scans on a shared file system.",
        )
    own_column = (device.free_bytes() * (rank == ranks.index()) for rank in range(ranks.count()))
    resources = Resources(device.speed, min(ranks.totals(*own_column)))
    if not ranks.leads():
        text = ""
    elif job.plan_path.exists():
        text = job.plan_path.read_text(encoding="utf-8")
    else:
        text = plan_run(job, cohort, resources).model_dump_json()
    return Plan.model_validate_json(ranks.from_leader(text))


def _describe_ranks(plan: Plan) -> list[str]:
    count = ranks.count()
    return [f"{count} processes each take such a batch: {count * plan.batch} patches a step."] * (count > 1)


def _remove_other_plans(cache: PreparedCache) -> None:
    """Or each new plan would leave another copy of the cohort on disk."""
    for folder in cache.root.glob("prepared-*"):
        if folder != cache.folder:
            shutil.rmtree(folder, ignore_errors=True)
