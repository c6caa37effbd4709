"""A generated CT of 512 x 512 x 600 with 20 classes: python -m benchmarks.large_scan FOLDER

FOLDER gets the scans and results.json. Half of the scan is predicted too, to show how time grows.
"""

import sys
from functools import partial
from pathlib import Path

import nibabel
import numpy as np

from benchmarks.commands import evseg, footprint
from benchmarks.results import measured

SHAPE, SPACING, CLASSES = (512, 512, 600), (0.8, 0.8, 1.0), 20


def generated_ct(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Balls from 16 to 92 mm across, each of its own density, in a noisy cylinder."""
    random = np.random.default_rng(seed)
    x, y = np.ogrid[: SHAPE[0], : SHAPE[1]]
    mask = np.zeros(SHAPE, np.uint8, order="F")
    for index in range(CLASSES):
        centre = np.array([180 + 150 * (index % 2), 180 + 150 * (index // 2 % 2), 80 + 110 * (index // 4)])
        radii = np.round((8 + 2 * (7 * index % CLASSES)) / np.array(SPACING)).astype(int)
        corner = centre + random.integers(-8, 9, 3) - radii
        offsets = np.ogrid[tuple(slice(-1, 1, 2j * radius) for radius in radii)]
        mask[tuple(map(slice, corner, corner + 2 * radii))][sum(each**2 for each in offsets) < 1] = index + 1
    image = np.array([0, *range(60, 60 + 25 * CLASSES, 25)], np.int16)[mask]
    image += random.integers(-20, 21, SHAPE[::-1], np.int16).T
    image[np.hypot(x - 256, y - 256) > 220] = -1000
    return image, mask


def write_scans(folder: Path) -> str:
    for seed, parts in enumerate([{"train": SHAPE[2]}, {"half": SHAPE[2] // 2, "whole": SHAPE[2]}]):
        for kind, array in zip(("images", "labels"), generated_ct(seed), strict=True):
            for part, slices in parts.items():
                (folder / part / kind).mkdir(parents=True, exist_ok=True)
                scan = nibabel.Nifti1Image(array[..., :slices], np.diag([*SPACING, 1]))
                nibabel.save(scan, folder / part / kind / "scan.nii.gz")
    return "written"


def main(folder: Path) -> None:
    record, project = partial(measured, folder / "results.json"), folder / "project"
    record("scans", partial(write_scans, folder))
    commands = {
        "init": ("init", project, "--images", folder / "train/images", "--labels", folder / "train/labels"),
        "train": ("train", project, "--minutes", "2", "--no-predict"),
        "predict in the project": ("predict", project),
    }
    for part in ("half", "whole"):
        places = ("--images", folder / part / "images", "--out", folder / part / "out")
        commands[f"predict {part}, with all maps"] = ("predict", project, *places, "--maps")
    for name, arguments in commands.items():
        record(name, partial(footprint, *arguments))
    record("stored MB", lambda: sum(path.stat().st_size for path in project.glob("predictions/**/*.*")) / 1e6)
    scores = partial(evseg, "evaluate", folder / "whole/out", folder / "whole/labels")
    record("dice", lambda: [round(100 * mean["dice"]) for mean in scores()[0]["means"].values()])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
