"""What the user asks of a training run."""

from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from evidential_seg.specs.base import Spec
from evidential_seg.specs.methods import METHODS

Recipe = Literal["auto", "paper"]
Modality = Literal["ct", "mr"]

DEFAULT_MINUTES = 5.0
PAPER_STEPS = 30_000


class PlanOverrides(Spec):
    """Choices taken away from the planner."""

    modality: Modality | None = None
    dimensions: Literal[2, 3] | None = None
    spacing: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None
    """Millimetres along the right, anterior and superior axes. A 2-D plan takes the first for its pixels."""
    without: tuple[str, ...] = ()
    """Parts of the method to leave out, for an ablation."""


class TrainRequest(Spec):
    """With neither `minutes` nor `steps`, the recipe's own length applies."""

    minutes: PositiveFloat | None = None
    steps: PositiveInt | None = None
    method: str = "etc"
    recipe: Recipe = "auto"
    labelled_only: bool = False
    seed: int = 0
    device: str = "auto"
    from_scratch: bool = False
    overrides: PlanOverrides = PlanOverrides()

    @model_validator(mode="before")
    @classmethod
    def _default_length(cls, fields: dict[str, object]) -> dict[str, object]:
        if fields.get("minutes") is not None or fields.get("steps") is not None:
            return fields
        paper = fields.get("recipe") == "paper"
        return fields | ({"steps": PAPER_STEPS} if paper else {"minutes": DEFAULT_MINUTES})

    @model_validator(mode="before")
    @classmethod
    def _nothing_unlabelled_if_unused(cls, fields: dict[str, object]) -> dict[str, object]:
        spec = METHODS.get(str(fields.get("method")))
        return fields | {"labelled_only": True} if spec and not spec.uses_unlabelled else fields

    @model_validator(mode="after")
    def _overrides_suit_the_method(self) -> Self:
        spec = METHODS.get(self.method)
        if spec and spec.slices_only and self.overrides.dimensions == 3:
            raise ValueError(f"{spec.title} works on slices, so dimensions cannot be 3")
        for part in self.overrides.without:
            if spec and part not in spec.optional_parts:
                known = ", ".join(spec.optional_parts) or "nothing"
                raise ValueError(f"{spec.title} cannot go without {part!r}; it can leave out {known}")
        return self

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        return self
