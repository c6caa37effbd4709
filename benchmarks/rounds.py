"""Whether a second round catches up in a third of the time: python -m benchmarks.rounds RESULTS.json SET

A first round has half of the annotated scans, or else lacks the last class. Then the rest is added, and the
run that continues is set beside one from scratch. SET is laid out as for `benchmarks.accuracy`.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import nibabel
import numpy as np

from benchmarks.accuracy import measure_set, train_and_test, voxels
from benchmarks.commands import evseg
from benchmarks.results import measured

LACKING = ("half of the masks", "a class")


def two_rounds(data: Path, lacking: str, minutes: float) -> dict[str, object]:
    paths = sorted((data / "labels").iterdir())
    last_class = max(voxels(path).max() for path in paths)
    with tempfile.TemporaryDirectory() as folder:
        project, masks, model = Path(folder, "project"), Path(folder, "masks"), Path(folder, "m.safetensors")
        masks.mkdir()
        for path in paths if lacking == "a class" else paths[: (len(paths) + 1) // 2]:
            values = voxels(path)
            values = np.where((values == last_class) & (lacking == "a class"), 0, values)
            nibabel.save(nibabel.Nifti1Image(values, None, nibabel.load(path).header), masks / path.name)
        evseg("init", project, "--images", data / "images", "--labels", masks)
        first = train_and_test(project, data, ["--minutes", str(minutes)], model)
        evseg("add", project, "--labels", data / "labels", "--classes", f"{last_class:g}=last")
        return {
            "first": first,
            "second": train_and_test(project, data, ["--minutes", str(minutes / 3)], model),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()
    measure_set(options.results, options.set, ["--minutes", f"{options.minutes:g}"])
    for lacking in LACKING:
        name = f"{options.set.name}, {options.minutes:g} minutes without {lacking}, then a third of that with"
        measured(options.results, name, partial(two_rounds, options.set, lacking, options.minutes))


if __name__ == "__main__":
    main()
