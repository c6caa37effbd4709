"""Test Dice after a timed run, through the command line: python -m benchmarks.accuracy RESULTS.json SET...

Each SET folder holds images, labels, test_images and test_truth. Options that this script does not know go to
`evseg train`. Each model is kept beside the results.
"""

import argparse
import re
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.model import read_model_metadata

from benchmarks.commands import evseg
from benchmarks.few_labels import LABELS
from benchmarks.results import measured


def voxels(path: Path) -> np.ndarray:
    return np.asarray(nibabel.load(path).dataobj)


def dice_precision_recall(out: Path, truth: Path, branch: str) -> list[float]:
    """Of all structures together, in per cent, averaged over cases."""
    rows = []
    for folder in (out / "maps").iterdir():
        paths = (folder / f"{branch}.nii.gz", truth / f"{folder.name}.nii.gz")
        predicted, true = (voxels(path) > 0 for path in paths)
        sizes = np.array([(predicted.sum() + true.sum()) / 2, predicted.sum(), true.sum()])
        rows.append((predicted & true).sum() / sizes.clip(1))
    return (100 * np.mean(rows, axis=0)).round(1).tolist()


def scored(out: Path, truth: Path) -> dict[str, Any]:
    def percent(scores: Any) -> dict[str, float]:
        return {name: round(100 * mean["dice"], 2) for name, mean in scores["means"].items()}

    scores, _ = evseg("evaluate", out, truth)
    classes = list(scores["means"])
    # A region, such as a tumour's core, is all classes or all but one.
    unions = ["+".join(each) for each in (classes, *combinations(classes, max(len(classes) - 1, 2)))]
    regions = ",".join(f"of {union.replace('+', ' ')}={union}" for union in dict.fromkeys(unions))
    by_region = percent(evseg("evaluate", out, truth, "--regions", regions)[0])
    return {
        "cases": len(scores["cases"]),
        "mean dice": round(100 * scores["mean_dice"], 2),
        "dice by class": percent(scores),
        "dice by region": by_region,
        "dice of all classes together": by_region[f"of {' '.join(classes)}"],
    }


def train_and_test(project: Path, data: Path, train_options: Sequence[str], model: Path) -> dict[str, Any]:
    run, train_seconds = evseg("train", project, "--no-predict", *train_options)
    model.unlink(missing_ok=True)
    evseg("export", project, "--to", "model", "--out", model)
    branches = [branch.name for branch in METHODS[read_model_metadata(model).plan.method].branches]
    with tempfile.TemporaryDirectory() as folder:
        out, truth = Path(folder), data / "test_truth"
        _, predict_seconds = evseg("predict", model, "--images", data / "test_images", "--out", out, "--maps")
        return {
            "plan": run["plan"],
            "steps": run["step"],
            "train seconds": train_seconds,
            "predict seconds": predict_seconds,
            **scored(out, truth),
            "by branch": {name: dice_precision_recall(out, truth, name) for name in branches},
        }


def run_set(data: Path, labels: str, train_options: Sequence[str], model: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        project, masks = Path(folder, "project"), Path(folder, "masks")
        masks.mkdir()
        evseg("init", project, "--images", data / "images", *LABELS[labels](data, masks))
        return train_and_test(project, data, train_options, model)


def run_name(data: Path, train_options: Sequence[str], labels: str = "all") -> str:
    return " ".join([data.name, *([labels] if labels != "all" else []), *train_options])


def kept_model(results: Path, name: str) -> Path:
    return results.with_name(re.sub(r"[^\w.]+", "-", name) + ".safetensors")


def measure_set(results: Path, data: Path, train_options: Sequence[str], labels: str = "all") -> Any:
    name = run_name(data, train_options, labels)
    return measured(results, name, partial(run_set, data, labels, train_options, kept_model(results, name)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--labels", choices=LABELS, default="all", help="how much of the annotations to use")
    options, train_options = parser.parse_known_args()
    for data in options.sets:
        measure_set(options.results, data, train_options, options.labels)


if __name__ == "__main__":
    main()
