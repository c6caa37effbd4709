"""The structures that a user segments."""

from pydantic import Field

from evidential_seg.specs.base import Spec

UNKNOWN = -1
"""Marks a voxel that nobody has annotated, in arrays of class indices."""

RegionValues = dict[str, tuple[int, ...]]
"""The class values that make up each named region."""


class LabelClass(Spec):
    """One foreground class. Its index in the engine is its place in the class table plus one."""

    value: int = Field(gt=0, lt=2**31)
    name: str = Field(min_length=1)
    colour: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")
    keep_all_pieces: bool = False
    """Never cut predictions to their largest piece, even if every annotation shows one piece."""
