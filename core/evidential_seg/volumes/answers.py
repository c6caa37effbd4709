"""The user's replies to what the files leave open. Each field is the command-line option of that name."""

from typing import Annotated, Literal

from pydantic import Field

from evidential_seg.specs.base import Spec

Millimetres = Annotated[float, Field(gt=0, allow_inf_nan=False)]
VoxelSize = tuple[Millimetres, Millimetres, Millimetres]
Placement = Literal["header", "image"]
Overlap = Literal["smaller", "later"]


class Answers(Spec):
    fourth_axis: Literal["time", "channels"] | None = None
    """A 4-D file holds one case for each time point, or one case with several channels."""
    mask_geometry: Placement | None = None
    """A mask of its scan's shape but another geometry lies where its header says, or on the image."""
    channel_geometry: Placement | None = None
    """The same for a channel and the first channel of its case."""
    voxel_size: VoxelSize | None = None
    """Millimetres between columns, rows and slices, for files that state none."""
    numbered_images: Literal["slices", "cases"] | None = None
    """Numbered 2-D pictures in one folder are the slices of a volume, or separate cases."""
    series: tuple[str, ...] = ()
    """Words from the descriptions of the DICOM series to use, one for each channel."""
    channels: tuple[str, ...] = ()
    """The endings of the file names that are the channels of one case. Other channels are left out."""
    overlap: Overlap | None = None
    """Where structures overlap, the smaller one (the default) or the later one keeps the voxel."""
    structures: tuple[str, ...] = ()
    """The named structures to take from masks. All of them if empty."""
