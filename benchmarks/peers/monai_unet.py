"""A supervised MONAI U-Net: python monai_unet.py TASK.json trains it, and with -i IMAGES -o MASKS predicts.

Reading and resampling are not timed. It gets our spacing, patch, batch and precision.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import nibabel
import numpy as np
import torch
from monai import transforms
from monai.data import list_data_collate, set_track_meta
from monai.inferers import sliding_window_inference
from monai.losses import DiceCELoss
from monai.networks.nets import UNet
from monai.utils import set_determinism

WIDTHS = (16, 32, 64, 128, 256)
RATE = 3e-3
BOTH = ("image", "label")


def build(task):
    """Returns the network, and the patch rounded to what it can halve."""
    description = json.loads(Path(task["train"], "dataset.json").read_bytes())
    halvings = 4 if min(task["patch"]) >= 64 else 3
    network = UNet(
        len(task["patch"]),
        len(description["channel_names"]),
        len(description["labels"]),
        WIDTHS[: halvings + 1],
        (2,) * halvings,
        num_res_units=2,
        norm="batch",
    )
    return network, [-(-side // 2**halvings) * 2**halvings for side in task["patch"]]


def read_case(images, name, task):
    """The standardised scan at the working spacing, and its first file."""
    files = [nibabel.load(path) for path in sorted(images.glob(f"{name}_[0-9][0-9][0-9][0-9].nii.gz"))]
    image = torch.from_numpy(np.stack([file.get_fdata(dtype=np.float32) for file in files]))
    shape = np.round(np.multiply(files[0].shape, files[0].header.get_zooms()) / task["spacing"]).astype(int)
    if len(task["patch"]) == 2:
        shape[2] = files[0].shape[2]
    image = transforms.NormalizeIntensity(nonzero=True, channel_wise=True)(image)
    return transforms.Resize(shape.tolist(), mode="trilinear")(image), files[0]


def examples(task, patch):
    """Scans, or in 2-D their slices, with the voxels that patches may be centred on."""
    prepare = transforms.Compose(
        [transforms.SpatialPadd(BOTH, patch), transforms.FgBgToIndicesd("label", image_key="image")]
    )
    for path in sorted(Path(task["train"], "labelsTr").glob("*.nii.gz")):
        image, _ = read_case(path.parents[1] / "imagesTr", path.name.removesuffix(".nii.gz"), task)
        label = torch.from_numpy(nibabel.load(path).get_fdata(dtype=np.float32))[None]
        label = transforms.Resize(image.shape[1:], mode="nearest-exact")(label)
        flat = len(patch) == 2
        for pair in zip(image.unbind(-1), label.unbind(-1), strict=True) if flat else [(image, label)]:
            yield prepare(dict(zip(BOTH, pair, strict=True)))


def augmentation(task, patch):
    axes = len(patch)
    return transforms.Compose(
        [
            transforms.RandCropByPosNegLabeld(
                BOTH,
                "label",
                patch,
                pos=2,
                fg_indices_key="label_fg_indices",
                bg_indices_key="label_bg_indices",
            ),
            transforms.RandAffined(
                BOTH,
                patch,
                prob=0.6,
                rotate_range=[0.35] * (1 if axes == 2 else 3),
                scale_range=[0.2] * axes,
                mode=("bilinear", "nearest"),
                cache_grid=True,
            ),
            transforms.RandFlipd(BOTH, 0.5 * task["mirror"], 0),
            transforms.RandAdjustContrastd("image", 0.3, (0.7, 1.5)),
            transforms.RandScaleIntensityd("image", 0.2, 0.5),
            transforms.RandShiftIntensityd("image", 0.2, prob=0.5),
            transforms.RandGaussianNoised("image", 0.15),
        ]
    )


def train(task, folder):
    set_determinism(0)
    network, patch = build(task)
    network.to(memory_format=torch.channels_last if len(patch) == 2 else torch.channels_last_3d)
    cases, augment = list(examples(task, patch)), augmentation(task, patch)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, fused=True)
    loss = DiceCELoss(include_background=False, to_onehot_y=True, softmax=True, batch=True)
    steps, start = 0, time.perf_counter()
    while (fraction := (time.perf_counter() - start) / task["seconds"]) < 1:
        optimiser.param_groups[0]["lr"] = RATE * (1 - fraction) ** 0.9
        drawn = torch.randint(len(cases), [task["batch"]]).tolist()
        batch = list_data_collate([augment(cases[index]) for index in drawn])
        with torch.autocast("cpu", torch.bfloat16, enabled=task["bf16"]):
            scores = network(batch["image"])
        optimiser.zero_grad()
        loss(scores.float(), batch["label"]).backward()
        optimiser.step()
        steps += 1
    torch.save(network.state_dict(), folder / "weights.pt")
    return {"steps": steps, "plan": f"{task['batch']} patches of {patch}"}


@torch.no_grad()
def predict(task, folder, images, out):
    network, patch = build(task)
    network.load_state_dict(torch.load(folder / "weights.pt"))
    out.mkdir(exist_ok=True)
    for path in images.glob("*_0000.nii.gz"):
        name = path.name.removesuffix("_0000.nii.gz")
        image, file = read_case(images, name, task)
        inputs = image.movedim(-1, 0) if len(patch) == 2 else image[None]
        with torch.autocast("cpu", torch.bfloat16, enabled=task["bf16"]):
            scores = sliding_window_inference(inputs, patch, 8, network.eval(), 0.5, "gaussian").float()
        scores = scores.movedim(0, -1) if len(patch) == 2 else scores[0]
        mask = transforms.Resize(file.shape, mode="trilinear")(scores.softmax(0)).max(0).indices
        nibabel.save(nibabel.Nifti1Image(mask.byte().numpy(), None, file.header), out / f"{name}.nii.gz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("-i", type=Path)
    parser.add_argument("-o", type=Path)
    options = parser.parse_args()
    given, work = json.loads(options.task.read_bytes()), options.task.parent
    set_track_meta(False)  # Tracking each transform would take much of a small step.
    if options.i:
        predict(given, work, options.i, options.o)
    else:
        trained = train(given, work) | {"predict": [sys.executable, __file__, str(options.task)]}
        (work / "trained.json").write_text(json.dumps(trained))
