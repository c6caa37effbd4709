"""Time and peak memory against the number of cases: python -m benchmarks.scale FOLDER [init] [memory]

FOLDER gets the generated scans and results.json. Ten scans of each cohort have masks.
"""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path

from evidential_seg.volumes.writing import write_volume
from evidential_seg.workbench.synthetic import SHAPE, synthetic_case

from benchmarks.commands import footprint
from benchmarks.results import measured

LABELLED = 10
LARGE = (160, 160, 96)


def cohort(folder: Path, cases: int, shape: tuple[int, int, int]) -> Path:
    """Past the first ten, the scans are hard links to those, which spares the disk."""
    folder = folder / f"{cases}-of-{shape[0]}"
    for number in range(cases):
        path = folder / "images" / f"case_{number:04d}.nii.gz"
        if path.exists():
            continue
        if number < LABELLED:
            image, mask = synthetic_case(number, shape)
            write_volume(folder / "labels" / path.name, mask, durable=False)
            write_volume(path, image, durable=False)
        else:
            path.hardlink_to(path.with_name(f"case_{number % LABELLED:04d}.nii.gz"))
    return folder


def init(project: Path, scans: Path) -> dict[str, float]:
    return footprint("init", project, "--images", scans / "images", "--labels", scans / "labels")


def time_init(scans: Path) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        times: dict[str, object] = {"init": init(Path(folder), scans)}
        for name in ("status", "next", "next again"):
            times[name] = footprint(name.split()[0], folder)
        return times


def measure_memory(results: Path, scans: Path) -> None:
    project, out = scans / "project", scans / "out"
    if not project.exists():
        init(project, scans)
    commands = {
        "train": ("train", project, "--steps", "300", "--from-scratch", "--no-predict"),
        "predict": ("predict", project, "--out", out),
        "evaluate": ("evaluate", out, out),
    }
    for name, arguments in commands.items():
        measured(results, f"{name} {scans.name}", partial(footprint, *arguments))
    shutil.rmtree(project / "cache", ignore_errors=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["init", "memory"])
    options = parser.parse_args()
    folder, results = options.folder, options.folder / "results.json"
    for cases in (20, 1000):
        if "init" in options.parts:
            scans = cohort(folder, cases, LARGE)
            measured(results, f"init {scans.name}", partial(time_init, scans))
        if "memory" in options.parts:
            measure_memory(results, cohort(folder, cases, SHAPE))


if __name__ == "__main__":
    main()
