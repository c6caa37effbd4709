"""Trains nnU-Net v2 against the clock: python nnunet.py TASK.json

Its planning and preprocessing are not timed. It is told to plan for a small device, at the spacing that
Evidential Seg chose, and trains in bf16 where that does: otherwise it would get few steps on a CPU.
"""

import json
import os
import sys
import time
from pathlib import Path

import torch
from nnunetv2.experiment_planning import plan_and_preprocess_api as planning
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
from nnunetv2.training.nnUNetTrainer.variants.data_augmentation.nnUNetTrainerNoMirroring import (
    nnUNetTrainerNoMirroring,
)

DATASET = 1
# Its default is 8, which leaves a laptop under a hundred steps in ten minutes.
MEMORY_GB = {2: 0.5, 3: 0.25}


def main(task):
    dimensions = len(task["patch"])
    configuration = "2d" if dimensions == 2 else "3d_fullres"
    planning.extract_fingerprint_dataset(DATASET, num_processes=2)
    plans, name = planning.plan_experiment_dataset(
        DATASET,
        gpu_memory_target_in_gb=MEMORY_GB[dimensions],
        overwrite_target_spacing=task["spacing"][::-1],
        overwrite_plans_name="fitted",
    )
    planning.preprocess_dataset(DATASET, name, [configuration], [2])
    description = json.loads(Path(task["train"], "dataset.json").read_bytes())
    kind = nnUNetTrainer if task["mirror"] else nnUNetTrainerNoMirroring
    plans = json.loads(json.dumps(plans)) | {"continue_training": False}
    trainer = kind(plans, configuration, "all", description, torch.device("cpu"))
    os.environ["nnUNet_n_proc_DA"] = "0"  # noqa: SIM112  Workers would take the network's cores.
    trainer.on_train_start()
    trainer.network.to(memory_format=torch.channels_last if dimensions == 2 else torch.channels_last_3d)
    loss = trainer.loss
    trainer.loss = lambda outputs, targets: loss([each.float() for each in outputs], targets)

    steps, start = 0, time.perf_counter()
    while (fraction := (time.perf_counter() - start) / task["seconds"]) < 1:
        trainer.lr_scheduler.step(fraction * trainer.num_epochs)
        batch = next(trainer.dataloader_train)
        with torch.autocast("cpu", torch.bfloat16, enabled=task["bf16"]):
            trainer.train_step(batch)
        steps += 1
    # To find any other trainer by name, its predictor would spend seconds importing them all.
    trainer.__class__ = nnUNetTrainer
    trainer.on_train_end()
    chosen = trainer.configuration_manager
    return {
        "steps": steps,
        "plan": f"{configuration}, {chosen.batch_size} patches of {chosen.patch_size}",
        "predict": [
            *(str(Path(sys.executable).with_name("nnUNetv2_predict")), "-d", str(DATASET), "-f", "all"),
            *("-c", configuration, "-p", name, "-tr", kind.__name__, "-device", "cpu", "--disable_tta"),
            *("-npp", "0", "-nps", "0"),
        ],
    }


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.with_name("trained.json").write_text(json.dumps(main(json.loads(path.read_bytes()))))
