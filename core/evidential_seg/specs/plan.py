"""Every choice that a training run makes. With the seed and the number of steps, it repeats the run."""

from typing import Literal

from evidential_seg.specs.base import Spec
from evidential_seg.specs.request import Recipe


class Plan(Spec):
    method: str
    recipe: Recipe
    dimensions: Literal[2, 3]
