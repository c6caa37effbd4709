"""Times one step at the paper's sizes, beside plain PyTorch: python -m benchmarks.step_speed RESULTS.json"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from evidential_seg.engine.augmentation import augment
from evidential_seg.engine.batch import Crops
from evidential_seg.engine.device import Device, choose_device
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.learner import Learner
from evidential_seg.engine.methods import Method, build_method
from evidential_seg.engine.planning.cohort import survey
from evidential_seg.engine.planning.planner import make_plan
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.engine.sampling import Example, Sampler
from evidential_seg.jobs.command import Launch
from evidential_seg.specs.request import TrainRequest

from benchmarks.packs import PackedScan, training_job
from benchmarks.results import measured

# Shape, spacing and classes.
SCANS = {"3-D": ((180, 140, 88), (1.0, 1.0, 1.0), 2), "2-D": ((256, 256, 10), (1.0, 1.0, 10.0), 4)}
Step = Callable[[Crops], None]


def plain_step(method: Method, device: Device, autocast: bool) -> Step:
    """The same network, losses and data in a textbook loop."""
    optimiser = torch.optim.SGD(method.to(device.place).parameters(), 0.01, momentum=0.9, weight_decay=1e-4)
    weights = {name: torch.tensor(value) for name, value in method.step_weights(1000, 0.5).items()}

    def step(crops: Crops) -> None:
        batch = augment(Crops(*(tensor.to(device.place) for tensor in crops)), method.plan)
        with torch.autocast(device.place.type, torch.bfloat16, enabled=autocast):
            scores = method(batch.images)
        optimiser.zero_grad()
        torch.stack(list(method.losses(scores, batch, weights).values())).sum().backward()
        optimiser.step()

    return step


def tuned_step(method: Method, device: Device) -> Step:
    return partial(Learner(method, device).step, step=1000, fraction=0.9)


def data_alone(method: Method, device: Device) -> Step:
    def step(crops: Crops) -> None:
        augment(Crops(*(tensor.to(device.place) for tensor in crops)), method.plan)

    return step


def milliseconds(
    size: str, recipe: str, make_step: Callable[[Method, Device], Step], device: Device
) -> float:
    """Includes drawing and augmenting the batch."""
    shape, spacing, classes = SCANS[size]
    random = np.random.default_rng(0)
    image = random.normal(size=(1, *shape)).astype(np.float16)
    labels = random.integers(classes, size=shape, dtype=np.int16)
    scans = [PackedScan("labelled", image, spacing, labels), PackedScan("unlabelled", image, spacing, None)]
    with tempfile.TemporaryDirectory() as folder:
        job = training_job(scans, TrainRequest(recipe=recipe), Path(folder))
        plan = make_plan(job.request, survey(job, Hooks()), classes, Resources(device.speed, 1e12))
    if plan.dimensions == 2:
        image, labels = (np.ascontiguousarray(np.moveaxis(array, -1, -3)) for array in (image, labels))
    sampler, examples = Sampler(plan, labels.shape, 0, [0], device.is_cuda), [Example(image, labels)]
    step = make_step(build_method(plan, 1, classes), device)

    def seconds_per_step(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            step(sampler.draw(examples, examples))
        if device.is_cuda:
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    is_quick = device.is_cuda or recipe == "auto"
    seconds_per_step(6 if is_quick else 1)
    return round(1000 * seconds_per_step(20 if is_quick else 3), 1)


LOOPS: dict[str, Callable[[Method, Device], Step]] = {
    "plain fp32": partial(plain_step, autocast=False),
    "plain autocast": partial(plain_step, autocast=True),
    "Evidential Seg": tuned_step,
    "its data alone": data_alone,
}


def in_new_process(size: str, recipe: str, loop: str, device: Device) -> float:
    """The engine's allocator and thread settings only take effect at a process's start."""
    environment = os.environ if loop.startswith("plain") else Launch(gpus=1, nodes=1).environment()
    with mock.patch.dict(os.environ, environment), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(milliseconds, size, recipe, LOOPS[loop], device).result()


def time_steps(results: Path, device: Device) -> None:
    for size, recipe, loop in product(SCANS, ("paper", "auto"), LOOPS):
        if recipe == "paper" or not loop.startswith("plain"):
            name = f"{size} step, {recipe}, {loop}, ms"
            measured(results, name, partial(in_new_process, size, recipe, loop, device))


if __name__ == "__main__":
    time_steps(Path(sys.argv[1]), choose_device())
