"""The name of one 3-D volume on disk."""

import hashlib
import re
from pathlib import Path
from typing import Self

from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers

_DATA_FILE = re.compile(rb"^(?:ElementDataFile *=|data ?file:) *(.+?)\s*$", re.MULTILINE | re.IGNORECASE)
_ANALYZE_HEADER = re.compile(r"\.hdr(?=(\.gz)?$)", re.IGNORECASE)


class Source(Spec):
    path: Path
    """A file, or the folder that holds `members`."""
    members: tuple[str, ...] = ()
    """The files of a DICOM series or a stack of slices, in order."""
    index: int | None = None
    """Which volume, where the files hold several."""
    key: str | None = None
    """The dataset in an HDF5 file."""
    structure: str | None = None
    """What a binary mask shows, where each structure has a file of its own."""
    value: int | None = None
    """The label value of that structure, unless the class table has another."""
    is_mask: bool = False
    """A picture with a palette gives its indices, not its colours."""
    answers: Answers = Answers()
    """Kept with the source, so that it reads the same way every time."""

    def __str__(self) -> str:
        return str(self.path)

    @property
    def first_file(self) -> Path:
        """The one whose name says the format."""
        return self.path / self.members[0] if self.members else self.path

    def files(self) -> tuple[Path, ...]:
        """Every file that reading depends on."""
        if self.members:
            return tuple(self.path / member for member in self.members)
        return (self.path, *_data_files(self.path))

    def fingerprint(self) -> str:
        """Changes when a file's size or time does, but not when the files are moved."""
        try:
            stats = [file.stat() for file in self.files()]
        except OSError as error:
            raise UserError(
                f"{error.filename} cannot be opened: {error.strerror}.",
                "Put it back, or relink the project to where the scans are now.",
            ) from error
        state = [(stat.st_size, stat.st_mtime_ns) for stat in stats], self.index, self.key
        return hashlib.sha256(repr(state).encode()).hexdigest()[:16]

    def moved(self, old_root: Path, new_root: Path) -> Self:
        """The same source after `old_root` became `new_root`; itself if it lies elsewhere."""
        if not self.path.is_relative_to(old_root):
            return self
        return self.model_copy(update={"path": new_root / self.path.relative_to(old_root)})


def _data_files(header: Path) -> list[Path]:
    """The file with the voxels of a detached header."""
    if found := _ANALYZE_HEADER.search(header.name):
        return [header.with_name(_ANALYZE_HEADER.sub(".IMG" if found[0].isupper() else ".img", header.name))]
    if header.suffix.lower() not in (".mhd", ".nhdr") or not header.is_file():
        return []
    with header.open("rb") as file:
        named = [
            header.parent / name.decode(errors="replace") for name in _DATA_FILE.findall(file.read(2**16))
        ]
    return [path for path in named if path.is_file()]
