"""Reading a mask onto the grid of its scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.labels import as_labels
from evidential_seg.volumes.placement import place
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume


@dataclass(frozen=True)
class Mask:
    volume: Volume
    """Label values, in the smallest unsigned type that holds them."""
    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, str] = field(default_factory=dict)
    """As "#rrggbb"."""
    notices: tuple[str, ...] = ()


def read_mask(sources: Sequence[Source], onto: Grid, known: Mapping[int, str] | None = None) -> Mask:
    (source,) = sources
    volume = read_volume(source)
    array, notices = place(Volume(as_labels(volume.array, source), volume.grid), onto, source, "mask")
    return Mask(Volume(array, onto), notices=notices)
