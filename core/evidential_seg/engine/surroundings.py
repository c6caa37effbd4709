"""Background for annotations that are only strokes. With little or none, a model marks far too much."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from evidential_seg.specs.classes import UNKNOWN

# Left unknown around what may be a structure, in voxels, as strokes seldom reach an edge exactly.
_MARGIN = 2
# What only looks like a stroke may be a second structure, so just a sparse grid of it counts.
_LOOK_ALIKE_STRIDE = 5


def assume_background(
    image: np.ndarray, labels: np.ndarray, spacing: Sequence[float], classes: int
) -> np.ndarray:
    """On each painted slice, calls background what does not adjoin and look like a stroke.

    With background strokes to fall back on, a slice is left alone unless all `classes` are painted on it.
    """
    fewest_classes = classes if (labels == 0).any() else 1
    axis = viewing_axis(labels > 0, spacing)
    assumed = labels.copy()
    slices = zip(np.moveaxis(image, axis + 1, 0), np.moveaxis(assumed, axis, 0), strict=True)
    for channels, drawn in slices:
        strokes = [drawn == index for index in np.unique(drawn[drawn > 0])]
        if len(strokes) >= fewest_classes:
            smooth = ndimage.gaussian_filter(channels.astype(np.float32), (0, 1, 1))
            alike = [_resembling(smooth, stroke) for stroke in strokes]
            adjoining = ndimage.binary_fill_holes(np.any(list(map(_grow, strokes, alike)), axis=0))
            spared = np.any(alike, axis=0)
            spared[::_LOOK_ALIKE_STRIDE, ::_LOOK_ALIKE_STRIDE] = False
            spared |= ndimage.binary_dilation(adjoining, iterations=_MARGIN)
            drawn[~spared & (drawn == UNKNOWN)] = 0
    return assumed


def viewing_axis(painted: np.ndarray, spacing: Sequence[float]) -> int:
    """Paint is thinnest along it. Among equals, as for a single dot, it is the coarsest."""
    joins = [np.count_nonzero(along[1:] & along[:-1]) for along in (painted.swapaxes(0, a) for a in range(3))]
    return min(range(3), key=lambda axis: (painted.shape[axis] > 1, joins[axis], -spacing[axis], -axis))


def _resembling(channels: np.ndarray, stroke: np.ndarray) -> np.ndarray:
    low, high = np.percentile(channels[:, stroke], [5, 95], axis=1)[..., None, None]
    slack = 0.25 * channels.std((1, 2), keepdims=True)
    return ((channels >= low - slack) & (channels <= high + slack)).all(0)


def _grow(stroke: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """The pixels that a stroke reaches through its own intensities, within half of its length."""
    length = np.ptp(np.argwhere(stroke), axis=0).max() + 1
    near = ndimage.distance_transform_edt(~stroke) <= length / 2
    return ndimage.binary_propagation(stroke, mask=stroke | (alike & near))
