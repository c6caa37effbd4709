"""Planning a run that can start from the last model, so that a short round loses nothing of a long one."""

import dataclasses

from evidential_seg.engine.job import TrainingJob
from evidential_seg.engine.model_file import can_inherit
from evidential_seg.engine.planning.cohort import Cohort
from evidential_seg.engine.planning.planner import make_plan
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.specs.plan import Plan

# Steps made for a run this many times as long still leave enough of them to take corrections in.
_MOST_BORROWED = 6
_TRAINED_STEPS = 1000
_EARLY_START = 0.05


def plan_run(job: TrainingJob, cohort: Cohort, resources: Resources) -> Plan:
    classes = len(job.classes) + 1
    fresh = make_plan(job.request, cohort, classes, resources)
    if job.previous_model is None or job.request.from_scratch or fresh.recipe != "auto":
        return fresh
    try:
        earlier = read_model_metadata(job.previous_model)
    except UserError:
        return fresh
    if earlier.steps < _TRAINED_STEPS or earlier.plan.work < fresh.work:
        return fresh
    borrowed = min(earlier.plan.work / fresh.work, _MOST_BORROWED)
    plan = make_plan(
        job.request, cohort, classes, dataclasses.replace(resources, speed=resources.speed * borrowed)
    )
    if not can_inherit(plan, job.channels, earlier):
        return fresh
    knows_every_class = {label.value for label in job.classes} <= {label.value for label in earlier.classes}
    sees_alike = plan.preparation.spacing == earlier.plan.preparation.spacing
    if plan.pseudo_labels and knows_every_class and sees_alike:
        return plan.changed(pseudo_labels=plan.pseudo_labels.changed(start=_EARLY_START))
    return plan
