"""The short waits of the loop: python -m benchmarks.waits RESULTS.json SET MODEL

SET is laid out as for `benchmarks.accuracy`, and MODEL is one that it kept.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from evidential_seg import Project
from evidential_seg.engine.predictor import Predictor
from evidential_seg.jobs.job import Job

from benchmarks.commands import evseg, timed
from benchmarks.pack import read_set
from benchmarks.packs import dice_by_class
from benchmarks.results import measured

# The paper's stride of 18 x 18 x 4, as a share of its patch.
_PAPER_STRIDE = np.divide((18, 18, 4), (112, 112, 80))


def first_step_seconds(project: Project, start_training: Callable[[], object]) -> float:
    start = time.perf_counter()
    start_training()
    job: Job = project.live_job()
    while not job.status().step:
        assert job.status().is_live
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    project.stop()
    return seconds


def time_commands(data: Path) -> dict[str, float]:
    """Medians of five, with a warm cache. Both panels start training as Python does."""
    with tempfile.TemporaryDirectory() as folder:
        evseg("init", folder, "--images", data / "images", "--labels", data / "labels")
        project = Project.open(folder)
        in_python = partial(project.train, from_scratch=True, background=True)
        by_command = partial(evseg, "train", folder, "--from-scratch", "--background")
        first_step_seconds(project, in_python)
        waits = {
            "--help": lambda: timed("--help")[1],
            "status": lambda: timed("status", folder)[1],
            "first step, Python": partial(first_step_seconds, project, in_python),
            "first step, command line": partial(first_step_seconds, project, by_command),
        }
        return {name: round(median(wait() for _ in range(5)), 2) for name, wait in waits.items()}


def time_windows(data: Path, model: Path) -> dict[str, object]:
    """One 3-D model with its own windows, and with patches that overlap as the paper's do."""
    scans, predictor = (
        [scan for scan in read_set(data) if scan.role == "scored"],
        Predictor.load(model, "cpu"),
    )
    ours = predictor.method.plan
    stride = np.round(_PAPER_STRIDE * ours.patch).clip(1).astype(int).tolist()
    found: dict[str, object] = {}
    for name, plan in {"ours": ours, "paper": ours.changed(window=ours.patch, window_stride=stride)}.items():
        predictor.method.plan, start = plan, time.perf_counter()
        dice = dice_by_class(predictor, scans)
        found[name] = {"dice": dice, "seconds a scan": round((time.perf_counter() - start) / len(scans), 3)}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("results", "set", "model"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    measured(options.results, f"{options.set.name}, seconds", partial(time_commands, options.set))
    measured(
        options.results, f"{options.model.stem}, windows", partial(time_windows, options.set, options.model)
    )


if __name__ == "__main__":
    main()
