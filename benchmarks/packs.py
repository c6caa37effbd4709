"""A data set as one small file of plain arrays, for a GPU machine that has no scan readers."""

import time
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from evidential_seg.engine.job import Case, Labels, TrainingJob
from evidential_seg.engine.predictor import Predictor
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.request import TrainRequest

Role = Literal["labelled", "unlabelled", "scored"]


@dataclass(frozen=True)
class PackedScan:
    """Turned as the engine expects. Labels are class indices."""

    role: Role
    image: np.ndarray
    spacing: tuple[float, float, float]
    labels: np.ndarray | None


def write_pack(path: Path, scans: Iterable[PackedScan]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as pack:
        for number, scan in enumerate(scans):
            image = np.ascontiguousarray(scan.image.transpose(0, 3, 2, 1))
            if image.dtype.kind in "iu":  # differences compress better, and wrap around without loss
                image = np.diff(image, prepend=image.dtype.type(0))
            arrays = {"role": scan.role, "image": image, "spacing": scan.spacing, "labels": scan.labels}
            for name, array in arrays.items():
                if array is not None:
                    with pack.open(f"{number}/{name}.npy", "w") as file:
                        np.save(file, array)


def read_pack(path: Path) -> list[PackedScan]:
    scans = []
    with np.load(path) as pack:
        for number in range(sum(name.endswith("/role") for name in pack.files)):
            image = pack[f"{number}/image"]
            if image.dtype.kind in "iu":
                image = image.cumsum(-1, dtype=image.dtype)
            role, spacing = pack[f"{number}/role"].item(), tuple(pack[f"{number}/spacing"].tolist())
            scans.append(PackedScan(role, image.transpose(0, 3, 2, 1), spacing, pack.get(f"{number}/labels")))
    return scans


def training_job(scans: list[PackedScan], request: TrainRequest, folder: Path) -> TrainingJob:
    def as_case(name: str, scan: PackedScan) -> Case:
        labels = (
            Labels("labels", lambda: np.asarray(scan.labels, np.int16)) if scan.role == "labelled" else None
        )
        _, x, y, z = scan.image.shape
        return Case(name, name, (x, y, z), scan.spacing, lambda: scan.image, labels)

    last_class = max(int(scan.labels.max()) for scan in scans if scan.labels is not None)
    return TrainingJob(
        request,
        [as_case(str(number), scan) for number, scan in enumerate(scans) if scan.role != "scored"],
        tuple(LabelClass(value=v, name=str(v), colour="#ffffff") for v in range(1, last_class + 1)),
        tuple(map(str, range(len(scans[0].image)))),
        folder / "cache",
        folder / "plan.json",
        folder / "checkpoint.safetensors",
        folder / "model.safetensors",
        started_at=time.time(),
    )


def dice_by_class(predictor: Predictor, scans: Iterable[PackedScan]) -> list[float]:
    """Means over the scans, in per cent."""
    rows = []
    for scan in scans:
        mask = predictor.predict(scan.image, scan.spacing).mask
        pairs = [(mask == index, scan.labels == index) for index in range(1, predictor.method.classes)]
        rows.append([2 * (a & b).sum() / total if (total := a.sum() + b.sum()) else np.nan for a, b in pairs])
    return (100 * np.nanmean(rows, axis=0)).round(2).tolist()
