"""What the engine's process finds out about torch, for a front end that must not import it."""

from evidential_seg.specs.base import Spec


class Card(Spec):
    name: str
    capability: tuple[int, int]


class Probe(Spec):
    torch: str
    cuda: str | None = None
    """The CUDA release that torch was built for."""
    architectures: tuple[str, ...] = ()
    """Those that it has code for, such as `sm_86` and `compute_90`."""
    cards: tuple[Card, ...] = ()
    """The NVIDIA cards that it can reach."""
    device: str | None = None
    """The one that `auto` chooses."""
    precision: str | None = None
    failure: str | None = None
    """Why a training step does not run on that device."""
    warnings: tuple[str, ...] = ()
