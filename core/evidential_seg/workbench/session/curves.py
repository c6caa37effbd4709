"""What the panels and the report need to chart the losses."""

from collections.abc import Iterable, Sequence

import numpy as np

from evidential_seg.project.classes import PALETTE
from evidential_seg.specs.events import Event, Progress

CURVE_COLOURS = [colour for colour in PALETTE if colour != "#f0e442"]  # Yellow is lost on a light theme.
_MOST_POINTS = 150

LossCurves = dict[str, list[tuple[int, float]]]
"""Steps and values, by the loss's name."""


def extend_curves(curves: LossCurves, events: Iterable[Event]) -> None:
    for event in events:
        if isinstance(event, Progress):
            for name, loss in event.losses.items():
                curves.setdefault(name, []).append((event.step, loss))


def thinned(curve: Sequence[tuple[int, float]]) -> np.ndarray:
    """(points, 2): the means of as many neighbours as leave enough points for a small chart."""
    starts = np.arange(0, len(curve), -(-len(curve) // _MOST_POINTS))
    return np.add.reduceat(np.array(curve), starts) / np.diff(starts, append=len(curve))[:, None]
