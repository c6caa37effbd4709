"""Generated scans of no real anatomy, for the demo, for sample data and for tests."""

from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume
from evidential_seg.workbench.cohort import Cohort

CLASSES = {1: "bean", 2: "pearl"}
SHAPE = (56, 48, 32)
_FIELD_MM = np.array([84.0, 72.0, 64.0])


def synthetic_case(seed: int, shape: tuple[int, int, int] = SHAPE) -> tuple[Volume, Volume]:
    """An image and its mask. No flip or swap of axes maps the layout onto itself.

    A dented bean lies right of the middle and a pearl left and in front of it. An unlabelled speck
    is nearly as bright as the pearl, so brightness alone does not give the answer.
    """
    random = np.random.default_rng(seed)
    points = np.stack(np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij"), axis=-1)
    points = points @ Rotation.from_rotvec(random.normal(0, 0.12, 3)).as_matrix()
    points += 0.04 * np.stack([_ripples(random, shape, 0.12) for _ in range(3)], axis=-1)

    def blob(centre: tuple[float, ...], radii: tuple[float, ...]) -> np.ndarray:
        offsets = (points - centre - random.normal(0, 0.04, 3)) / (radii * random.uniform(0.85, 1.15, 3))
        return np.linalg.norm(offsets, axis=-1) < 1

    body = blob((0, 0, 0), (0.95, 0.92, 1.15))
    bean = blob((0.28, -0.1, 0), (0.36, 0.5, 0.52)) & ~blob((-0.08, -0.1, 0), (0.22, 0.2, 0.7))
    pearl = blob((-0.38, 0.28, 0.12), (0.21, 0.24, 0.34))
    speck = blob((-0.36, -0.45, -0.05), (0.1, 0.12, 0.3))
    brightness = np.select([pearl, bean, speck, body], [1.0, random.uniform(0.58, 0.72), 0.9, 0.4])
    image = ndimage.gaussian_filter(brightness, 0.7) * (1 + 0.08 * _ripples(random, shape, 0.25))
    image += 0.04 * body * _ripples(random, shape, 0.04) + random.normal(0, 0.07, shape)
    grid = Grid.from_affine(shape, np.diag([*np.round(_FIELD_MM / shape, 2), 1]))
    mask = np.select([pearl, bean], [2, 1]).astype(np.uint8)
    return Volume((np.abs(image) * random.uniform(500, 900)).astype(np.int16), grid), Volume(mask, grid)


def write_cohort(
    folder: Path,
    labelled: int = 3,
    unlabelled: int = 13,
    held_out: int = 6,
    shape: tuple[int, int, int] = SHAPE,
) -> Cohort:
    """The same arguments give the same voxels. Files that exist are left as they are."""
    cohort = Cohort.at(folder)
    for number, folders in enumerate(cohort.homes(labelled, unlabelled, held_out), 1):
        for home, volume in zip(folders, synthetic_case(number, shape), strict=False):
            path = home / f"synthetic_{number:02d}.nii.gz"
            if not path.exists():
                write_volume(path, volume, durable=False)
    return cohort


def _ripples(random: np.random.Generator, shape: tuple[int, int, int], width: float) -> np.ndarray:
    """Smooth noise with a deviation of 1. `width` is a part of the field of view."""
    field = ndimage.gaussian_filter(random.normal(size=shape), width * np.array(shape), mode="wrap")
    return (field - field.mean()) / field.std()
