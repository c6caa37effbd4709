import numpy as np
import pytest
import torch
from evidential_seg.engine.augmentation import augment
from evidential_seg.engine.batch import Crops
from evidential_seg.engine.sampling import Example, Sampler
from evidential_seg.specs.plan import Augmentation

from tests.engine.scenes import cohort, job_in, on_each_device, plan_for


def patches(folder, example, patch, device="cpu", **augmentation):
    plan = plan_for(job_in(folder, cohort(), steps=10))
    preparation = plan.preparation.model_copy(update={"spacing": (1.0,) * len(patch)})
    changes = {
        "patch": patch,
        "batch": 64,
        "preparation": preparation,
        "augmentation": Augmentation(**augmentation),
    }
    plan = plan.model_copy(update=changes)
    crops = Sampler(plan, example.labels.shape, 0, [0], pin=False).draw([example], [])
    batch = augment(Crops(*(tensor.to(device) for tensor in crops)), plan)
    return batch.images[:, 0].cpu(), batch.labels.view(-1, *patch).cpu()


@on_each_device
@pytest.mark.parametrize("patch", [(12, 16), (8, 12, 16)])
def test_labels_move_with_the_image(tmp_path, patch, device):
    labels = np.kron(np.random.default_rng(0).integers(0, 3, (4, 5, 3)), np.ones((6, 6, 6))).astype(np.int16)
    example = Example(labels[None].astype(np.float16), labels)
    settings = {
        "mirror": True,
        "quarter_turns": True,
        "degrees": 30,
        "zoom": 1.3,
        "elastic": 0.03,
        "paste_share": 0.5,
    }
    images, moved = patches(tmp_path, example, patch, device, **settings)
    known = moved >= 0
    assert 0.6 < known.float().mean() < 1
    assert (images[known] - moved[known]).abs().mean() < 0.15


@pytest.mark.parametrize("mirror", [False, True])
def test_unwarped_patches_are_exact_crops_and_flip_only_sideways_when_asked(tmp_path, mirror):
    ramp = np.tensordot([1, 2, 4], np.indices((30, 30, 30)), 1)
    example = Example(ramp[None].astype(np.float16), np.zeros(ramp.shape, np.int16))
    images, _ = patches(tmp_path, example, (8, 9, 10), mirror=mirror)
    core = images[:, 2:-2, 2:-2, 2:-2]
    assert torch.allclose(core, core.round(), atol=1e-3)
    slopes = [set(core.diff(dim=axis).round().unique().tolist()) for axis in (1, 2, 3)]
    assert slopes == [{-1, 1} if mirror else {1}, {2}, {4}]


def test_a_small_structure_is_in_most_patches(tmp_path):
    labels = np.zeros((80, 80, 80), np.int16)
    labels[60:63, 10:13, 40:43] = 1
    example = Example(labels[None].astype(np.float16), labels)
    _, moved = patches(tmp_path, example, (12, 12, 12), foreground_share=0.7)
    assert 0.5 < (moved == 1).flatten(1).any(1).float().mean() < 0.9
