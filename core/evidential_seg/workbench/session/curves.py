"""What both panels need to chart the losses."""

from collections.abc import Sequence

import numpy as np

from evidential_seg.project.classes import PALETTE

CURVE_COLOURS = [colour for colour in PALETTE if colour != "#f0e442"]  # Yellow is lost on a light theme.
_MOST_POINTS = 150


def thinned(curve: Sequence[tuple[int, float]]) -> np.ndarray:
    """(points, 2): the means of as many neighbours as leave enough points for a small chart."""
    starts = np.arange(0, len(curve), -(-len(curve) // _MOST_POINTS))
    return np.add.reduceat(np.array(curve), starts) / np.diff(starts, append=len(curve))[:, None]
