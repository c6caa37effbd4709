"""One scan or mask on disk, before it is known which case it belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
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

    @contextmanager
    def about(self, case: str) -> Iterator[None]:
        """A `UserError` in the block becomes a problem of this case alone."""
        try:
            yield
        except UserError as error:
            self.problems.append(Problem.of(case, error))
