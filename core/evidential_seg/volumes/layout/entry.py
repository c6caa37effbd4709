"""One scan or mask on disk, before it is known which case it belongs to."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.volumes.source import Source


@dataclass(frozen=True)
class Entry:
    folders: tuple[str, ...]
    """From the folder that the user gave down to the entry."""
    stem: str
    """Empty for a series or a stack that has its folder to itself."""
    source: Source
    is_mask: bool = False
    channel: str | None = None
    """Set if something other than its name says which channel it is."""
    series: str = ""
    frame_of_reference: str = ""
    """DICOM's identifiers, which tie a mask to its scan."""


@dataclass
class Findings:
    """What there is to tell the user."""

    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def about(self, case: str) -> AbstractContextManager[None]:
        return noting_failure(case, self.problems)
