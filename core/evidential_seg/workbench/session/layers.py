"""The layers that a method gives, and how its maps are coloured."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evidential_seg.project.predictions import MASK
from evidential_seg.review.spots import SURE_BELOW
from evidential_seg.specs.methods import UNCERTAINTY, method_spec
from evidential_seg.volumes.volume import Volume

_LEAST_CEILING = 4
_FAINT_SHARE = 0.2


@dataclass(frozen=True)
class Scale:
    name: str
    ends: tuple[str, str]
    """What a low and a high value mean."""
    colours: tuple[tuple[float, tuple[float, float, float, float]], ...]
    """A value from 0 to 1, and its red, green, blue and opacity."""


DOUBT = Scale(
    "doubt",
    ("sure", "unsure"),
    (
        (0.0, (0.85, 0.2, 1.0, 0.0)),
        (SURE_BELOW, (0.85, 0.2, 1.0, 0.0)),
        (0.8, (0.95, 0.1, 0.8, 0.45)),
        (1.0, (1.0, 0.0, 0.3, 0.6)),
    ),
)
"""Transparent where the model is sure, and never so dense that the anatomy is lost."""
REGION = Scale("region", ("outside", "inside"), ((0.0, (0.0, 0.8, 0.6, 0.0)), (1.0, (0.0, 0.8, 0.6, 0.25))))
"""A calm tint, for a map that marks a region and is no degree of doubt."""


@dataclass(frozen=True)
class Layer:
    name: str
    title: str
    description: str
    kind: Literal["mask", "branch", "map"]
    """A mask or a branch holds class values. A map holds bytes, 255 for 1."""
    doubt: str | None = None
    """The map that a mask or a branch is shown with, side by side."""
    scale: Scale = DOUBT


def layers_of(method: str) -> tuple[Layer, ...]:
    spec = method_spec(method)
    own = {each.name.removesuffix(f"_{UNCERTAINTY}"): each.name for each in spec.maps}
    words = ("Ensemble", "From all of the model's branches.") if spec.branches else ("Prediction", "")
    return (
        Layer(MASK, *words, "mask", UNCERTAINTY),
        *(Layer(b.name, b.title, b.description, "branch", own.get(b.name)) for b in spec.branches),
        *(
            Layer(m.name, m.title, m.description, "map", scale=DOUBT if m.is_doubt else REGION)
            for m in spec.maps
        ),
    )


def ceiling(name: str, doubt: Volume) -> float:
    """The value, from 0 to 1, that gets a scale's last colour. Show it in the legend.

    A branch's own uncertainty is often faint, so all maps but the default are stretched to fit the case.
    Only the upper values count, so that the amount of background makes no difference.
    """
    if name == UNCERTAINTY:
        return 1.0
    values = doubt.array.ravel(order="K")
    values = values[values > int(_FAINT_SHARE * values.max())]
    return max(float(np.percentile(values, 90)) if values.size else 0, _LEAST_CEILING) / 255
