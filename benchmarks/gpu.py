"""Everything that needs a GPU, in under ten minutes: python -m benchmarks.gpu RESULTS.json PACK.npz

Runs the CUDA tests, times a step, then trains on the pack and times and scores its predictions.
It needs only the engine's own libraries (torch, NumPy, SciPy, pydantic, safetensors, psutil) and pytest.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from evidential_seg.engine.device import choose_device
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.specs.events import Planned, TrainingEvent
from evidential_seg.specs.request import TrainRequest

from benchmarks.packs import dice_by_class, read_pack, training_job
from benchmarks.results import measured
from benchmarks.step_speed import time_steps

ENGINE_TESTS = Path(__file__).parents[1] / "tests" / "engine"


def run_cuda_tests() -> str:
    command = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", ENGINE_TESTS, "--confcutdir", ENGINE_TESTS]
    tests = subprocess.run(command, capture_output=True, text=True)
    if tests.returncode:
        sys.exit(tests.stdout)
    return tests.stdout.splitlines()[-1]


def train_and_score(pack: Path, minutes: float) -> dict[str, object]:
    scans = read_pack(pack)
    scored = [scan for scan in scans if scan.role == "scored"]
    events: list[TrainingEvent] = []
    with tempfile.TemporaryDirectory() as folder:
        job = training_job(scans, TrainRequest(minutes=minutes, device="cuda"), Path(folder))
        train(job, Hooks(events.append))
        seconds = time.time() - job.started_at
        predictor = Predictor.load(job.model_path, "cuda")
    dice = dice_by_class(predictor, scored)
    start = time.perf_counter()
    for scan in scored:
        predictor.predict(scan.image, scan.spacing, maps=True)
    return {
        "plan": [line for event in events if isinstance(event, Planned) for line in event.lines],
        "seconds": round(seconds, 1),
        "steps": predictor.metadata.steps,
        "cases": len(scored),
        "dice by class": dice,
        "mean dice": round(np.mean(dice), 2),
        "seconds per prediction with maps": round((time.perf_counter() - start) / len(scored), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("pack", type=Path, help="made by benchmarks.pack")
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()
    device = choose_device("cuda")
    record = partial(measured, options.results)
    record("device", lambda: f"{device}, torch {torch.__version__}")
    record("CUDA tests", run_cuda_tests)
    time_steps(options.results, device)
    record(options.pack.stem, partial(train_and_score, options.pack, options.minutes))


if __name__ == "__main__":
    main()
