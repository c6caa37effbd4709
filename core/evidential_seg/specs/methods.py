"""What each learning method puts out, so that front ends can show it without importing the engine."""

from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError

UNCERTAINTY = "uncertainty"
"""The map that every method gives, and that viewers overlay by default."""


class Output(Spec):
    """A mask or a map. `name` is its key in a prediction and the stem of its file."""

    name: str
    title: str
    description: str


class MethodSpec(Spec):
    """`branches` are masks beside the ensemble's; `maps` lie between 0 (sure) and 1."""

    title: str
    branches: tuple[Output, ...]
    maps: tuple[Output, ...]


_ETC_BRANCHES = (
    Output(name="conservative", title="Conservative", description="Marks only what it is sure of."),
    Output(name="progressive", title="Progressive", description="Would rather include than miss."),
    Output(name="fusion", title="Fusion", description="Learns from the other two's combined evidence."),
)

METHODS = {
    "etc": MethodSpec(
        title="ETC-Net",
        branches=_ETC_BRANCHES,
        maps=(
            Output(name=UNCERTAINTY, title="Uncertainty", description="Where the mask may be wrong."),
            *(
                Output(
                    name=f"{branch.name}_uncertainty",
                    title=f"{branch.title} uncertainty",
                    description=f"Where the {branch.name} branch has little evidence for any class.",
                )
                for branch in _ETC_BRANCHES
            ),
            Output(
                name="fused_uncertainty",
                title="Fused uncertainty",
                description="Where the conservative and progressive branches both lack evidence.",
            ),
            Output(
                name="conflict",
                title="Conflict",
                description="Where the conservative and progressive branches back different classes.",
            ),
        ),
    ),
}


def method_spec(name: str) -> MethodSpec:
    if name not in METHODS:
        raise UserError(f"There is no method {name!r}.", f"Choose one of: {', '.join(METHODS)}.")
    return METHODS[name]
