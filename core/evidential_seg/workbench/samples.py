"""The sets of sample scans that the demo and the panels offer, and a project of each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from evidential_seg.project.store import PROJECT_FILE
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.tracking import Track, untracked
from evidential_seg.workbench import hippocampus, synthetic
from evidential_seg.workbench.cohort import Cohort
from evidential_seg.workbench.project import Project


@dataclass(frozen=True)
class Sample:
    name: str
    classes: Mapping[int, str]
    credit: str
    """Shown wherever the scans are."""
    write: Callable[[Path, Track], Cohort]
    caveat: str = ""
    """What a score on its held-out scans cannot tell."""

    def cohort(self, folder: Path) -> Cohort:
        return Cohort.at(self._scans(folder))

    def project(self, folder: Path, track: Track = untracked) -> Project:
        """The project and its scans are kept in `folder`, with whatever the user has done in them."""
        cohort, path = self.write(self._scans(folder), track), folder / f"{self.name}-project"
        if (path / PROJECT_FILE).is_file():
            return Project.open(path)
        return Project.create(path, cohort.images, cohort.labels, classes=self.classes, track=track)

    def _scans(self, folder: Path) -> Path:
        return folder / f"{self.name}-scans"


_SAMPLES = (
    Sample(
        "synthetic",
        synthetic.CLASSES,
        "These scans are generated shapes, not anatomy.",
        lambda folder, track: synthetic.write_cohort(folder),
    ),
    Sample(
        "hippocampus",
        hippocampus.CLASSES,
        hippocampus.CREDIT,
        hippocampus.write_cohort,
        caveat="The set names no patients, so a held-out scan may be the other side of a training one.",
    ),
)


def sample_named(name: str) -> Sample:
    samples = {sample.name: sample for sample in _SAMPLES}
    if name not in samples:
        raise UserError(f"There is no sample {name!r}.", f"Choose one of: {', '.join(samples)}.")
    return samples[name]
