"""Giving a peer a set's labelled scans and some minutes, and scoring it as Evidential Seg is scored."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import nibabel
import numpy as np
import torch
from evidential_seg.engine.device import choose_device
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.planning.cohort import survey
from evidential_seg.engine.planning.continuation import plan_run
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.jobs.command import Launch
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.request import TrainRequest
from evidential_seg.volumes.discovery import find_cases

from benchmarks.accuracy import scored
from benchmarks.commands import evseg
from benchmarks.pack import read_set
from benchmarks.packs import training_job

# Each one's script, and whether it mirrors. None follows our planner.
PEERS = {
    "nnU-Net": ("nnunet.py", False),
    "nnU-Net, mirroring": ("nnunet.py", True),
    "MONAI U-Net": ("monai_unet.py", None),
}


def run_peer(peer: str, python: Path, data: Path, minutes: float) -> dict[str, object]:
    script, mirror = PEERS[peer]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train = _as_dataset(data / "images", data / "labels", folder / "raw" / "Dataset001_Set")
        test = _as_dataset(data / "test_images", data / "test_truth", folder / "test")
        ours = _our_plan(data, minutes, folder)
        thickness = np.median([nibabel.load(path).header.get_zooms()[2] for path in train.glob("labelsTr/*")])
        task = {
            "train": str(train),
            "seconds": 60 * minutes,
            "spacing": [*ours.preparation.spacing, float(thickness)][:3],
            "patch": ours.patch,
            "batch": ours.batch,
            "mirror": ours.augmentation.mirror if mirror is None else mirror,
            "bf16": choose_device("cpu").precision == torch.bfloat16,
        }
        (folder / "task.json").write_text(json.dumps(task))
        places = {f"nnUNet_{part}": str(folder / part) for part in ("raw", "preprocessed", "results")}
        # The peers get our allocator settings too.
        environment = Launch(gpus=1, nodes=1).environment() | places

        def seconds(*command: str | Path) -> float:
            start = time.perf_counter()
            subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
            return round(time.perf_counter() - start, 1)

        seconds(python, "-P", Path(__file__).with_name(script), folder / "task.json")
        trained = json.loads((folder / "trained.json").read_bytes())
        predict, out, one = trained.pop("predict"), folder / "out", folder / "one"
        _copy_first_case(test / "imagesTr", one)
        return trained | {
            "seconds for one mask": seconds(*predict, "-i", one, "-o", folder / "one-mask"),
            "seconds for all masks": seconds(*predict, "-i", test / "imagesTr", "-o", out),
            **scored(out, test / "labelsTr"),
        }


def time_our_prediction(model: Path, data: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _copy_first_case(data / "test_images", folder / "one")
        return {
            f"seconds for {what}": evseg("predict", model, "--images", images, "--out", folder / what)[1]
            for what, images in {"one mask": folder / "one", "all masks": data / "test_images"}.items()
        }


def _our_plan(data: Path, minutes: float, folder: Path) -> Plan:
    """For half of the time: a peer's step costs more than ours, and in a short run steps count most."""
    job, device = (
        training_job(read_set(data), TrainRequest(minutes=minutes / 2), folder),
        choose_device("cpu"),
    )
    return plan_run(job, survey(job, Hooks()), Resources(device.speed, device.free_bytes()))


def _copy_first_case(images: Path, out: Path) -> None:
    out.mkdir()
    for source in find_cases(images, None).cases[0].channels.values():
        shutil.copy(source.path, out)


def _as_dataset(images: Path, labels: Path, out: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        evseg("init", Path(folder, "project"), "--images", images, "--labels", labels)
        evseg("export", Path(folder, "project"), "--to", "nnunet", "--out", out)
    return out
