"""200 random kills while saving, training and predicting: python -m benchmarks.kills FOLDER [--seconds S]

FOLDER gets a generated project and results.json. With --seconds, no new trial starts after that long; run it
again to go on. Any loss ends it with an AssertionError, and leaves the project in FOLDER/trial.
"""

import argparse
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil
from evidential_seg import Project
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import PROCESS_FILE, ProcessRecord
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.records import read_record
from safetensors.numpy import load_file

from benchmarks import damage, tiny
from benchmarks.results import measured

T = TypeVar("T")

KILLS_PER_TRIAL = 10
STEPS = 100


def saving(project: Project, kills: int, chance: random.Random) -> Counter[str]:
    counts: Counter[str] = Counter()
    saved: list[int] = []
    command = [sys.executable, "-m", "benchmarks.damage", project.root]
    for _ in range(kills):
        before = set(damage.leftovers(project.root))
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parent.parent) as viewer:
            saved.append(int(viewer.stdout.readline()))
            time.sleep(chance.uniform(0, 0.15))
            assert viewer.poll() is None
            viewer.kill()
            saved += map(int, viewer.stdout)
        damage.check(project.root, saved)
        counts.update({"kills": 1, "inside a write": bool(set(damage.leftovers(project.root)) - before)})
    damage.save_next(project)
    assert not damage.leftovers(project.root / "annotations")
    return counts + Counter(saves=len(saved))


def training(project: Project, kills: int, chance: random.Random) -> Counter[str]:
    """Each kill hits the run as resumed after the last one."""
    counts: Counter[str] = Counter()
    plan = read_record(project.runs.get(1).plan_path, Plan)
    job, start = tiny.start_run(project, plan, STEPS), 0
    if chance.random() < 0.75:  # Else the kills begin before there is any checkpoint.
        project.stop()
        job, start = project.resume(background=True), _checkpoint_step(project)
    while counts["kills"] < kills:
        _kill(job, partial(_moment_in_training, job, chance), project.root, counts)
        damage.check(project.root)
        _check_start(job, start)
        start = _checkpoint_step(project)
        if job.status().trained and counts["kills"] < kills:
            assert read_model_metadata(project.runs.current_model_path()).steps == STEPS
            job = tiny.start_run(project, plan, STEPS)
        elif job.status().state != "finished":
            job = project.resume(background=True)
            counts["resumed from a checkpoint"] += start > 0
    assert job.wait().state == "finished"
    _check_start(job, start)
    status = damage.check(project.root).status()
    assert read_model_metadata(project.runs.current_model_path()).steps == STEPS
    assert {case.predicted_by for case in status.cases} == {status.runs[-1].model_id}
    assert not damage.leftovers(project.root)
    return counts


def predicting(project: Project, kills: int, chance: random.Random) -> Counter[str]:
    """By turns into the project and into a folder. In the end both must hold the undisturbed masks."""
    counts: Counter[str] = Counter()
    cases, out = project.cases.all(), project.root.parent / "out"
    expected = [project.predictions.load(case).array for case in cases]
    while counts["kills"] < kills:
        if counts["kills"] % 2:
            job = project.predict(out=out, maps=True, background=True)
        else:
            project.classes.keep_all_pieces(1, not project.classes.get(1).keep_all_pieces)  # All are stale.
            job = project.predict(background=True)
        _kill(job, partial(_moment_in_predicting, job, chance), project.root.parent, counts)
        assert all(case.predicted_by for case in damage.check(project.root).status().cases)
        assert all(damage.voxels(path).shape == tiny.SHAPE for path in out.rglob("[!.]*.nii.gz"))
    project.classes.keep_all_pieces(1, False)
    project.predict()
    project.predict(out=out, maps=True)
    for case, mask in zip(cases, expected, strict=True):
        assert np.array_equal(project.predictions.load(case).array, mask)
        assert np.array_equal(damage.voxels(out / f"{case.name}.nii.gz"), mask)
    assert not damage.leftovers(project.root.parent)
    return counts


def _moment_in_training(job: Job, chance: random.Random) -> None:
    """Saves take milliseconds, so half of the kills are aimed at one."""
    moment = chance.choice(["start-up", "steps", "steps", "checkpoint", "checkpoint", "last save"])
    if moment == "start-up":
        time.sleep(chance.uniform(0, 2))
        return
    _wait(job, lambda: job.status().seconds_left is not None)
    if moment != "last save":
        time.sleep(chance.uniform(0, 0.5))
    if moment == "checkpoint":
        job.stop()
    if moment != "steps":
        file = chance.choice(["model", "checkpoint"]) if moment == "checkpoint" else "model"
        earlier = set(job.folder.iterdir())
        _wait(job, lambda: bool(set(job.folder.glob(f".partial-*-{file}.safetensors")) - earlier))
        time.sleep(chance.choice([0, chance.uniform(0, 0.01)]))


def _moment_in_predicting(job: Job, chance: random.Random) -> None:
    _wait(job, lambda: job.status().state == "predicting")
    time.sleep(chance.uniform(0, 0.2))


def _wait(job: Job, condition: Callable[[], bool]) -> None:
    while not condition() and job.status().is_live:
        time.sleep(0.01 if job.status().state == "starting" else 0.001)


def _kill(job: Job, moment: Callable[[], None], folder: Path, counts: Counter[str]) -> None:
    """A job that ends before the kill lands is not counted."""
    process = psutil.Process(read_record(job.folder / PROCESS_FILE, ProcessRecord).pid)
    before = set(damage.leftovers(folder))
    moment()
    with suppress(psutil.NoSuchProcess):
        for each in (*process.children(recursive=True), process):
            each.kill()
    while process.is_running():
        time.sleep(0.005)
    status = job.status()
    assert status.state in ("interrupted", "stopped", "finished"), status
    if status.state == "interrupted":
        counts.update({"kills": 1, "inside a write": bool(set(damage.leftovers(folder)) - before)})


def _checkpoint_step(project: Project) -> int:
    path = project.runs.all()[-1].checkpoint_path
    return int(load_file(path)["step"]) if path.exists() else 0


def _check_start(job: Job, checkpoint_step: int) -> None:
    """Since it was last started, the run has repeated no step that it had saved."""
    steps = []
    job.poll(lambda event, status: steps.append(event.step) if event.kind == "progress" else None)
    assert all(step > checkpoint_step for step in steps), (steps, checkpoint_step)


def prepare(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    plan = tiny.narrow_plan(folder / "planning")
    shutil.rmtree(folder / "planning")
    tiny.start_run(tiny.create(folder, unlabelled=6), plan, STEPS).wait()


def on_copy(template: Path, folder: Path, trial: Callable[[Project], T]) -> T:
    shutil.rmtree(folder, ignore_errors=True)
    project = Project.open(shutil.copytree(template, folder) / "project")
    project.interpreter = tiny.ONE_THREAD
    try:
        return trial(project)
    finally:
        project.stop(force=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=float("inf"))
    options = parser.parse_args()
    folder, deadline = options.folder.resolve(), time.monotonic() + options.seconds
    results, template = folder / "results.json", folder / "template"
    measured(results, "template", partial(prepare, template))
    totals: dict[str, Counter[str]] = {}
    for seed, trial in enumerate([saving, training, saving, predicting] * 5):
        if time.monotonic() > deadline:
            sys.exit("Not done yet: run it again.")
        seeded = partial(trial, kills=KILLS_PER_TRIAL, chance=random.Random(seed))
        measure = partial(on_copy, template, folder / "trial", seeded)
        counts = measured(results, f"{seed} {trial.__name__}", measure)
        totals.setdefault(trial.__name__, Counter()).update(counts)
    for name, counts in totals.items():
        print(f"{name}: {dict(counts)}")


if __name__ == "__main__":
    main()
