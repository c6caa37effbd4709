"""What a file says of its voxels before they are read."""

from dataclasses import dataclass

from evidential_seg.volumes.grid import Grid

RGB = ("red", "green", "blue")


@dataclass(frozen=True)
class Header:
    grid: Grid
    notices: tuple[str, ...] = ()
    volumes: int = 1
    """The length of the fourth axis."""
    channel_names: tuple[str, ...] = ()
    """Given if the file itself says that it has channels. They vary fastest along the fourth axis."""
