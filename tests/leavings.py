"""What jobs leave in a project, for viewers to show without running one."""

import numpy as np
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import HEARTBEAT_FILE, PROCESS_FILE, ProcessRecord
from evidential_seg.jobs.log import EventLog
from evidential_seg.project.predictions import Findings
from evidential_seg.specs.events import Queued, Started
from evidential_seg.specs.records import write_record
from evidential_seg.specs.request import TrainRequest
from evidential_seg.specs.tasks import TaskFile
from evidential_seg.workbench.session.layers import layers_of
from evidential_seg.workbench.training import snapshot


def predict_as(project, name, method):
    """Each layer is a bar in a place of its own. Returns their voxels."""
    case, masks, maps = project.cases.get(name), {}, {}
    for place, layer in enumerate(layers_of(method)):
        voxels = np.zeros(case.grid.shape, np.uint8)
        voxels[3 * place : 3 * place + 3, 4:12] = 255 if layer.kind == "map" else 1
        (maps if layer.kind == "map" else masks)[layer.name] = voxels
    voxels = {1: int(masks["mask"].sum()), 2: 0}
    classes = project.classes.all()
    findings = Findings(model_id=method, method=method, classes=classes, estimated_dice=0.5, voxels=voxels)
    project.predictions.save(case, findings, masks, maps)
    return masks | maps


def queue_a_run(project):
    """What a run that was sent to a cluster leaves in the project, until it gets its machines."""
    job = Job(project.runs.get(1).folder)
    job.folder.mkdir(parents=True)
    write_record(job.task_path, TaskFile(task=snapshot(project, TrainRequest(), True)[0]))
    write_record(job.folder / PROCESS_FILE, ProcessRecord(host="a login node", pid=1, created=0, folder=""))
    (job.folder / HEARTBEAT_FILE).touch()
    for event in (Started(), Queued(waiting_for="free nodes")):
        EventLog(job.events_path).append(event)
