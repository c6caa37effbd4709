"""The folders of a set of sample scans."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Cohort:
    """Folders of scans, the masks of some, and held-out scans with theirs."""

    images: Path
    labels: Path
    test_images: Path
    test_truth: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder / "images", folder / "labels", folder / "test_images", folder / "test_truth")

    def homes(self, labelled: int, unlabelled: int, held_out: int) -> list[tuple[Path, ...]]:
        """For each case, the folder of its image and, if it gets one, of its mask."""
        homes: list[tuple[Path, ...]] = [(self.images, self.labels)] * labelled
        return homes + [(self.images,)] * unlabelled + [(self.test_images, self.test_truth)] * held_out
