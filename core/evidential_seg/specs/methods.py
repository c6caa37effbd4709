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
    is_doubt: bool = True
    """False for a map that is 1 inside a region and 0 outside, and not a degree of doubt."""


_UNCERTAINTY = Output(name=UNCERTAINTY, title="Uncertainty", description="Where the mask may be wrong.")


class MethodSpec(Spec):
    """`branches` are masks beside the ensemble's; `maps` lie between 0 (sure) and 1."""

    title: str
    description: str
    branches: tuple[Output, ...] = ()
    maps: tuple[Output, ...] = (_UNCERTAINTY,)
    optional_parts: tuple[str, ...] = ()
    """What an ablation can leave out. Losses go by their paper's symbols."""
    uses_unlabelled: bool = True
    slices_only: bool = False


_ETC_BRANCHES = (
    Output(name="conservative", title="Conservative", description="Marks only what it is sure of."),
    Output(name="progressive", title="Progressive", description="Would rather include than miss."),
    Output(name="fusion", title="Fusion", description="Learns from the other two's combined evidence."),
)

_DCL_BRANCHES = (
    Output(name="cnn", title="CNN", description="The U-Net's mask, drawn from local detail."),
    Output(name="transformer", title="Transformer", description="The Swin-Unet's mask, drawn by attention."),
)

METHODS = {
    "etc": MethodSpec(
        title="ETC-Net",
        description="A cautious and a bold branch teach each other by their evidence. The default.",
        optional_parts=("ecb", "epb", "cs12", "cs21", "efb", "w1", "w2"),
        branches=_ETC_BRANCHES,
        maps=(
            _UNCERTAINTY,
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
    "dcl": MethodSpec(
        title="Semi-DCL",
        description="A U-Net and a transformer learn to agree where both are confident. Works on slices.",
        optional_parts=("dca", "icl", "pseudo-labels"),
        slices_only=True,
        branches=_DCL_BRANCHES,
        maps=(
            _UNCERTAINTY,
            *(
                Output(
                    name=f"{branch.name}_uncertainty",
                    title=f"{branch.title} uncertainty",
                    description="Where that network wavers between classes.",
                )
                for branch in _DCL_BRANCHES
            ),
            Output(
                name="confident",
                title="Both confident",
                description="Where neither network is in doubt.",
                is_doubt=False,
            ),
        ),
    ),
    "supervised": MethodSpec(
        title="Supervised", description="One network, on the annotations alone.", uses_unlabelled=False
    ),
    "mean-teacher": MethodSpec(
        title="Mean Teacher", description="A network learns to agree with its own moving average."
    ),
    "ua-mt": MethodSpec(title="UA-MT", description="Mean Teacher, but only where the teacher is sure."),
    "cps": MethodSpec(title="CPS", description="Two networks learn from each other's masks."),
    "ict": MethodSpec(title="ICT", description="A blend of two scans should give the blend of their masks."),
    "urpc": MethodSpec(title="URPC", description="Outputs at several scales learn to agree."),
    "mc-net-plus": MethodSpec(
        title="MC-Net+", description="Three decoders that up-sample differently teach each other."
    ),
    "cross-teaching": MethodSpec(
        title="Cross teaching",
        description="A U-Net and a transformer learn from each other's masks. Works on slices.",
        slices_only=True,
    ),
}


def method_spec(name: str) -> MethodSpec:
    if name not in METHODS:
        raise UserError(f"There is no method {name!r}.", f"Choose one of: {', '.join(METHODS)}.")
    return METHODS[name]
