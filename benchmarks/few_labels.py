"""Ways to give a run fewer annotations. Each may fill a folder, and returns options for `evseg init`."""

import shutil
from pathlib import Path

import nibabel
import numpy as np

_NOT_ANNOTATED = 255


def one_case(data: Path, folder: Path) -> list[str | Path]:
    shutil.copy(min((data / "labels").iterdir()), folder)
    return ["--labels", folder]


def scribbles(data: Path, folder: Path) -> list[str | Path]:
    """The set's own, whose largest value stands for "not annotated"."""
    unknown = np.max(nibabel.load(min((data / "scribbles").iterdir())).dataobj)
    return ["--labels", data / "scribbles", "--unknown-value", str(int(unknown))]


def every_eighth_slice(data: Path, folder: Path) -> list[str | Path]:
    for path in (data / "labels").iterdir():
        mask = nibabel.load(path)
        values = np.full(mask.shape, _NOT_ANNOTATED, np.uint8)
        values[..., 4::8] = mask.dataobj[..., 4::8]
        nibabel.save(nibabel.Nifti1Image(values, None, mask.header), folder / path.name)
    return ["--labels", folder, "--unknown-value", str(_NOT_ANNOTATED)]


LABELS = {
    "all": lambda data, folder: ["--labels", data / "labels"],
    "one-case": one_case,
    "scribbles": scribbles,
    "every-eighth-slice": every_eighth_slice,
}
