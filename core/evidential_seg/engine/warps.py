"""Random spatial transforms, as a few lattice points per patch that the device interpolates."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from evidential_seg.specs.plan import Plan

_LATTICE = 5


def reach(plan: Plan) -> tuple[int, ...]:
    """A box around a patch that holds nearly all of it, however it is warped."""
    settings = plan.augmentation
    sides = np.multiply(plan.patch, plan.preparation.spacing)
    if settings.quarter_turns:
        sides[:2] = sides[:2].max()
    turned = sides + sides.max() * 0.4 * math.sin(math.radians(min(settings.degrees, 45))) * settings.zoom
    return tuple(np.ceil(turned * settings.zoom**0.5 / plan.preparation.spacing - 1e-6).astype(int).tolist())


def random_warps(plan: Plan, random: np.random.Generator) -> np.ndarray:
    """(batch, dimension, *lattice): each point's offset in the scan from the patch's centre, in voxels."""
    settings, count, dimensions = plan.augmentation, plan.batch, plan.dimensions
    spacing = np.array(plan.preparation.spacing)
    sides = (np.array(plan.patch) - 1) * spacing
    lattice = np.stack(
        np.meshgrid(*(np.linspace(-side / 2, side / 2, _LATTICE) for side in sides), indexing="ij")
    )
    points = lattice.reshape(dimensions, -1)

    # Some patches stay as they are: prediction sees scans that no interpolation has blurred.
    warped = (random.random((count, 1, 1)) < 0.8).astype(float)
    bends = random.normal(size=(count, *points.shape)) * settings.elastic * sides[:, None]
    zoom = settings.zoom ** (
        random.uniform(-1, 1, (count, 1, 1)) + random.uniform(-0.4, 0.4, (count, dimensions, 1))
    )
    points = (points + bends * warped) * zoom**warped
    if settings.mirror:
        points[:, 0] *= random.choice([-1, 1], (count, 1))

    angles = random.uniform(-1, 1, (count, 3)) * settings.degrees * warped[:, 0]
    if dimensions == 2:
        angles[:, :2] = 0
    if settings.quarter_turns:
        angles[:, 2] += 90 * random.integers(4, size=count)
    turns = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()[:, :dimensions, :dimensions]
    return (turns @ points / spacing[:, None]).reshape(count, *lattice.shape)
