"""What a file says of its voxels before they are read."""

from dataclasses import dataclass

from evidential_seg.volumes.grid import Grid


@dataclass(frozen=True)
class Header:
    grid: Grid
    notices: tuple[str, ...] = ()
    volumes: int = 1
    """The length of the fourth axis."""
    channel_names: tuple[str, ...] = ()
    """Given if the file itself says that its fourth axis holds channels."""
