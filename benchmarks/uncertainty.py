"""Whether a model's doubt is where its errors are: python -m benchmarks.uncertainty RESULTS.json MODEL SET

SET is laid out as for `benchmarks.accuracy`, which keeps its models, and also holds pool_truth. Further sets
after it lend scans of other body parts.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.volumes.discovery import find_cases
from evidential_seg.volumes.reading import read_channels
from scipy import ndimage, stats

from benchmarks.accuracy import voxels
from benchmarks.commands import evseg
from benchmarks.results import measured

_NEAR_VOXELS = 2
_ODD_SCANS_EACH = 3


def auroc(doubt: np.ndarray, wrong: np.ndarray) -> float:
    """The chance that a wrong voxel has more doubt than a right one. Ties count half."""
    return stats.mannwhitneyu(doubt[wrong], doubt[~wrong]).statistic / wrong.sum() / (~wrong).sum()


def auroc_by_map(out: Path, truth: Path, names: list[str]) -> dict[str, float]:
    """Means over the cases, near the true or predicted structures. The whole volume would flatter."""
    found = defaultdict(list)
    for folder in (out / "maps").iterdir():
        predicted, true = (voxels(place / f"{folder.name}.nii.gz") for place in (out, truth))
        near = ndimage.distance_transform_edt((predicted == 0) & (true == 0)) <= _NEAR_VOXELS
        for name in names:
            found[name].append(auroc(voxels(folder / f"{name}.nii.gz")[near], (predicted != true)[near]))
    return {name: round(np.mean(each), 3) for name, each in found.items()}


def estimates(model: Path, images: Path, out: Path, *options: str) -> dict[str, float]:
    evseg("predict", model, "--images", images, "--out", out, *options)
    with (out / "cases.csv").open(encoding="utf-8-sig") as table:
        return {row["case"]: float(row["estimated_dice"]) for row in csv.DictReader(table)}


def spearman(estimated: dict[str, float], out: Path, truth: Path) -> dict[str, float]:
    cases = evseg("evaluate", out, truth)[0]["cases"]
    pairs = [
        (estimated[name], np.mean([s["dice"] for s in scores.values()])) for name, scores in cases.items()
    ]
    return {"spearman": round(stats.spearmanr(pairs).statistic, 2), "cases": len(pairs)}


def write_odd_scans(folder: Path, data: Path, others: list[Path], channels: tuple[str, ...]) -> None:
    """The set's own scans with their contrast reversed, and the other sets' scans."""
    folder.mkdir()
    for source in (data, *others):
        for number, case in enumerate(find_cases(source / "test_images", None).cases[:_ODD_SCANS_EACH]):
            image, grid, _ = read_channels(list(case.channels.values()))
            image = image.astype(np.float32)
            kind, image = ("reversed", image.max() - image) if source == data else (source.name, image)
            for index, channel in enumerate(channels):
                suffix = f"_{channel}" * (len(channels) > 1)
                scan = nibabel.Nifti1Image(image[index % len(image)], grid.affine)
                scan.header.set_zooms(grid.spacing)
                nibabel.save(scan, folder / f"{kind}-{number}{suffix}.nii")


def measure(model: Path, data: Path, others: list[Path]) -> dict[str, object]:
    metadata = read_model_metadata(model)
    maps = [each.name for each in method_spec(metadata.plan.method).maps if each.is_doubt]
    with tempfile.TemporaryDirectory() as folder:
        test, pool, odd = (Path(folder, name) for name in ("test", "pool", "odd"))
        write_odd_scans(odd, data, others, metadata.channels)
        on_test = estimates(model, data / "test_images", test, "--maps")
        on_pool = estimates(model, data / "images", pool)
        return {
            "auroc": auroc_by_map(test, data / "test_truth", maps),
            "test": spearman(on_test, test, data / "test_truth"),
            "pool": spearman(on_pool, pool, data / "pool_truth"),
            "the set's scans that the queue puts before each odd one": {
                name: sum(other < estimate for other in on_pool.values())
                for name, estimate in estimates(model, odd, Path(folder, "odd-masks")).items()
            },
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    options = parser.parse_args()
    data, *others = options.sets
    measured(options.results, f"{options.model.stem}, doubt", partial(measure, options.model, data, others))


if __name__ == "__main__":
    main()
