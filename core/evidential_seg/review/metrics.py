"""Overlap and surface distance between two masks, by medpy's conventions."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from evidential_seg.specs.base import Spec


class Score(Spec):
    """Distances are in the spacing's unit."""

    dice: float
    jaccard: float
    asd: float
    """Mean distance from the prediction's surface to the truth's."""
    hd95: float
    """95th percentile of the surface distances, both ways pooled."""
    one_empty: bool = False
    """Just one of the masks is empty, so both distances are the worst there is: the image's diagonal."""


def score(prediction: np.ndarray, truth: np.ndarray, spacing: Sequence[float]) -> Score | None:
    """Takes boolean arrays of one shape. None if both are empty, since nothing can be measured."""
    predicted, true = np.count_nonzero(prediction), np.count_nonzero(truth)
    if not predicted and not true:
        return None
    # A 2-D image has no surface towards the slices that it lacks.
    steps = np.array([step for step, size in zip(spacing, truth.shape, strict=True) if size > 1])
    prediction, truth = prediction.squeeze(), truth.squeeze()
    if not predicted or not true:
        diagonal = math.hypot(*(steps * truth.shape))
        return Score(dice=0, jaccard=0, asd=diagonal, hd95=diagonal, one_empty=True)
    box = _bounding_box(prediction | truth)
    prediction, truth = prediction[box], truth[box]
    shared = np.count_nonzero(prediction & truth)
    predicted_surface, true_surface = _surface(prediction) * steps, _surface(truth) * steps
    outward = _distances(predicted_surface, true_surface)
    inward = _distances(true_surface, predicted_surface)
    return Score(
        dice=float(2 * shared / (predicted + true)),
        jaccard=float(shared / (predicted + true - shared)),
        asd=float(np.mean(outward)),
        hd95=float(np.percentile(np.hstack([outward, inward]), 95)),
    )


def _distances(points: np.ndarray, surface: np.ndarray) -> np.ndarray:
    # On voxel surfaces that lie far apart, this tree is several times faster than the default one.
    return KDTree(surface, leafsize=64, balanced_tree=False, compact_nodes=False).query(points)[0]


def _bounding_box(mask: np.ndarray) -> tuple[slice, ...]:
    axes = range(mask.ndim)
    filled = (np.flatnonzero(mask.any(axis=tuple(other for other in axes if other != axis))) for axis in axes)
    return tuple(slice(indices[0], indices[-1] + 1) for indices in filled)


def _surface(mask: np.ndarray) -> np.ndarray:
    """Indices of the voxels that have a face to the outside."""
    return np.argwhere(mask & ~ndimage.binary_erosion(mask))
