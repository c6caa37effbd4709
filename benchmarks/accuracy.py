"""Test Dice after a timed run, through the command line: python -m benchmarks.accuracy RESULTS.json SET...

Each SET folder holds images, labels, test_images and test_truth. Options that this script does not know go to
`evseg train`. Each model is kept beside the results.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from evidential_seg.specs.methods import METHODS

from benchmarks.results import measured


def evseg(*arguments: str | Path) -> tuple[Any, float]:
    """What the command printed, and its wall time."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "evidential_seg", *arguments, "--json"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed), round(time.perf_counter() - start, 1)


def voxels(path: Path) -> np.ndarray:
    return np.asarray(nibabel.load(path).dataobj)


def precision_and_recall(out: Path, truth: Path, branch: str) -> list[float]:
    """Of all structures together, in per cent, averaged over cases."""
    rows = []
    for folder in (out / "maps").iterdir():
        paths = (folder / f"{branch}.nii.gz", truth / f"{folder.name}.nii.gz")
        predicted, true = (voxels(path) > 0 for path in paths)
        rows.append([(predicted & true).sum() / max(mask.sum(), 1) for mask in (predicted, true)])
    return (100 * np.mean(rows, axis=0)).round(1).tolist()


def run_set(data: Path, method: str, train_options: list[str], model: Path) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        project, out, truth = Path(folder, "project"), Path(folder, "out"), data / "test_truth"
        evseg("init", project, "--images", data / "images", "--labels", data / "labels")
        run, train_seconds = evseg("train", project, "--no-predict", "--method", method, *train_options)
        evseg("export", project, "--to", "model", "--out", model)
        _, predict_seconds = evseg("predict", model, "--images", data / "test_images", "--out", out, "--maps")
        scores, _ = evseg("evaluate", out, truth)
        together, _ = evseg("evaluate", out, truth, "--regions", "all=" + "+".join(scores["means"]))
        branches = [branch.name for branch in METHODS[method].branches]
        return {
            "plan": run["plan"],
            "steps": run["step"],
            "train seconds": train_seconds,
            "predict seconds": predict_seconds,
            "cases": len(scores["cases"]),
            "mean dice": round(100 * scores["mean_dice"], 2),
            "dice by class": {name: round(100 * mean["dice"], 2) for name, mean in scores["means"].items()},
            "dice of all classes together": round(100 * together["mean_dice"], 2),
            "precision and recall": {name: precision_and_recall(out, truth, name) for name in branches},
        }


def measure_set(results: Path, data: Path, method: str, train_options: list[str]) -> None:
    name = " ".join([data.name, method, *train_options])
    model = results.with_name(re.sub(r"[^\w.]+", "-", name) + ".safetensors")
    measured(results, name, partial(run_set, data, method, train_options, model))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--method", default="etc")
    options, train_options = parser.parse_known_args()
    for data in options.sets:
        measure_set(options.results, data, options.method, train_options)


if __name__ == "__main__":
    main()
