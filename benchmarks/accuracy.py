"""Test Dice after a timed run, through the command line: python -m benchmarks.accuracy RESULTS.json SET...

Each SET folder holds images, labels, test_images and test_truth. Options that this script does not know go to
`evseg train`.
"""

import argparse
import json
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


def precision_and_recall(out: Path, truth: Path, branch: str) -> list[float]:
    """Of all structures together, in per cent, averaged over cases."""
    rows = []
    for folder in (out / "maps").iterdir():
        paths = (folder / f"{branch}.nii.gz", truth / f"{folder.name}.nii.gz")
        predicted, true = (np.asarray(nibabel.load(path).dataobj) > 0 for path in paths)
        rows.append([(predicted & true).sum() / max(mask.sum(), 1) for mask in (predicted, true)])
    return (100 * np.mean(rows, axis=0)).round(1).tolist()


def run_set(data: Path, method: str, train_options: list[str]) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        project, out, truth = Path(folder, "project"), Path(folder, "out"), data / "test_truth"
        evseg("init", project, "--images", data / "images", "--labels", data / "labels")
        run, train_seconds = evseg("train", project, "--no-predict", "--method", method, *train_options)
        _, predict_seconds = evseg(
            "predict", project, "--images", data / "test_images", "--out", out, "--maps"
        )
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--method", default="etc")
    options, train_options = parser.parse_known_args()
    for data in options.sets:
        name = " ".join([data.name, options.method, *train_options])
        measured(options.results, name, partial(run_set, data, options.method, train_options))


if __name__ == "__main__":
    main()
