"""Small scans and masks for the tests, written by other libraries than ours."""

import nibabel as nib
import numpy as np
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.discovery import find_cases
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.source import Source

SHAPE = (7, 6, 5)
AFFINE = np.array([[0.8, 0, 0, -12], [0, 1.5, 0, 31], [0, 0, 3.0, 7], [0, 0, 0, 1]])
GRID = Grid.from_affine(SHAPE, AFFINE)


def asymmetric_mask():
    """No flip or swap of axes leaves it the same."""
    mask = np.zeros(SHAPE, np.uint8)
    mask[1:5, 1, 1], mask[1, 2:4, 1], mask[1, 1, 2] = 1, 2, 4
    return mask


def noise(shape=SHAPE, seed=0):
    return np.random.default_rng(seed).integers(0, 1000, shape).astype(np.int16)


def save_nifti(path, array=None, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = nib.Nifti1Image(asymmetric_mask() if array is None else array, affine)
    with nib.openers.Opener(str(path), "wb") as file:
        file.write(image.to_bytes())
    return Source(path=path)


def answered(source, **answers):
    return source.model_copy(update={"answers": Answers(**answers)})


def only_case(images, labels=None, **answers):
    found = find_cases(images, labels, Answers(**answers))
    assert found.problems == ()
    (case,) = found.cases
    return case


def marked_points(array, affine):
    """Rows of (label, x, y, z), in an order that does not depend on the axes."""
    indices = np.argwhere(array)
    points = np.column_stack([array[tuple(indices.T)], nib.affines.apply_affine(affine, indices)])
    return points[np.argsort(points @ [1000, 1, np.e, np.pi**2])]
