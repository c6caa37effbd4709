"""Guessing a prediction's Dice without a true mask."""

from collections.abc import Collection

import numpy as np
import torch
from scipy import ndimage

from evidential_seg.engine.methods.base import Interpretation
from evidential_seg.engine.pieces import keep_largest_pieces
from evidential_seg.engine.resampling import Box, box_shape

# Doubt farther from a structure belongs to look-alikes, which say little about its own outline.
_NEAR_VOXELS = 2
# The faint floor under every class would add up over a large scan.
_NOTABLE = 0.05
# Cutting away up to this share of a class mends the mask. Past it, the wrong piece may have gone.
_HARMLESS_CUT = 0.3


class Sketch:
    """A whole scan's prediction on the prepared grid, at four bytes a voxel."""

    def __init__(self, shape: tuple[int, ...], classes: int, branches: int) -> None:
        self._classes = classes
        self._masks = np.zeros((3 if branches > 1 else 1, *shape), np.min_scalar_type(classes - 1))
        """The ensemble's, then the first two branches'."""
        self._doubt = np.zeros(shape, np.uint8)

    def add(self, box: Box, seen: Interpretation) -> None:
        likeliest, chosen = seen.ensemble.max(0)
        rivals = [branch.max(0).indices for branch in seen.branches[: len(self._masks) - 1]]
        masks = torch.stack([chosen, *rivals]).unflatten(1, box_shape(box))
        self._masks[slice(None), *box] = masks.cpu().numpy()
        doubt = torch.nn.functional.threshold(1 - likeliest, _NOTABLE, 0)
        self._doubt[box] = doubt.mul_(255).round_().byte().view(box_shape(box)).cpu().numpy()

    def estimate_dice(self, single_piece: Collection[int], constant: Collection[int]) -> float:
        """The Dice that the probabilities expect, times the Dice between the branches.

        A class in `constant`, which every annotation holds, scores 0 if it is missing.
        """
        mask, *rivals = self._masks
        uncut = self._sizes(mask)
        for each in self._masks:
            keep_largest_pieces(each, single_piece)
        agreement = np.ones(self._classes)
        if rivals:
            first, second = rivals
            shared = self._sizes(first[first == second])
            agreement = 2 * shared / np.maximum(self._sizes(first) + self._sizes(second), 1)
        scores = dict.fromkeys(constant, 0.0)
        for index, box in enumerate(ndimage.find_objects(mask), start=1):
            if box is not None:
                scores[index] = self._expected_dice(index, box, uncut[index]) * agreement[index]
        return float(np.mean(list(scores.values()))) if scores else 0.0

    def _expected_dice(self, index: int, box: Box, uncut: int) -> float:
        around = tuple(slice(max(side.start - _NEAR_VOXELS, 0), side.stop + _NEAR_VOXELS) for side in box)
        inside, doubt = self._masks[0][around] == index, self._doubt[around]
        rim = ndimage.maximum_filter(inside, 2 * _NEAR_VOXELS + 1) & ~inside
        size = inside.sum()
        right = size - doubt[inside].sum() / 255
        missed = doubt[rim].sum() / 255 + max(uncut - (1 + _HARMLESS_CUT) * size, 0)
        return 2 * right / (size + right + missed)

    def _sizes(self, mask: np.ndarray) -> np.ndarray:
        return np.bincount(mask[mask > 0], minlength=self._classes)
