"""A generated project with a network so narrow that it trains in seconds and weighs a few kilobytes."""

import os
from pathlib import Path

from evidential_seg import Project
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.records import read_record, write_record
from evidential_seg.workbench.synthetic import CLASSES, write_cohort

SHAPE = (24, 20, 12)
ONE_THREAD = Interpreter(environment={**os.environ, "OMP_NUM_THREADS": "1"})


def create(folder: Path, unlabelled: int) -> Project:
    """Two more cases are labelled. One is held out, in `folder`/scans/test_images."""
    cohort = write_cohort(folder / "scans", labelled=2, unlabelled=unlabelled, held_out=1, shape=SHAPE)
    project = Project.create(folder / "project", cohort.images, cohort.labels, classes=CLASSES)
    project.interpreter = ONE_THREAD
    return project


def narrow_plan(folder: Path) -> Plan:
    """The planner's own plan for such a project, with a smaller network and batch."""
    project = create(folder, unlabelled=1)
    project.train(steps=1, predict=False)
    plan = read_record(project.runs.get(1).plan_path, Plan)
    network = plan.network.model_copy(update={"widths": (8, 8, 8), "strides": ((2, 2, 2),) * 2})
    sizes = {
        "patch": (16, 16, 12),
        "window": SHAPE,
        "window_stride": SHAPE,
        "batch": 2,
        "unlabelled_batch": 1,
    }
    preparation = plan.preparation.model_copy(update={"spacing": project.cases.all()[0].grid.spacing})
    return plan.model_copy(update={"network": network, "preparation": preparation, **sizes})


def start_run(project: Project, plan: Plan, steps: int) -> Job:
    """A resumed run follows the plan in its folder."""
    project.train(steps=steps, from_scratch=True, background=True)
    project.stop(force=True)
    write_record(project.runs.all()[-1].plan_path, plan)
    return project.resume(background=True)
