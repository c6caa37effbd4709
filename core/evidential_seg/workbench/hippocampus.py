"""Real sample scans: task 4 of the Medical Segmentation Decathlon, downloaded on request."""

import re
import tarfile
from pathlib import Path

from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.tracking import Track
from evidential_seg.workbench.cohort import Cohort

# As in MONAI's DecathlonDataset.
ADDRESS = "https://msd-for-monai.s3-us-west-2.amazonaws.com/Task04_Hippocampus.tar"
CHECKSUM = "md5:9d24dba78a72977dbd1d2e110310f31b"
CLASSES = {1: "anterior", 2: "posterior"}
CREDIT = (
    "Hippocampus MRI: Medical Segmentation Decathlon task 4, "
    "Vanderbilt University Medical Center, CC BY-SA 4.0."
)
SPLIT = {"labelled": 5, "unlabelled": 75, "held_out": 20}
_CREDIT_FILE = "CREDIT.txt"
_LICENCE = "https://creativecommons.org/licenses/by-sa/4.0/"
# The archive also holds macOS's `._` files under the same names.
_MEMBER = re.compile(r"(?:.*/)?(images|labels)Tr/(\w+\.nii\.gz)", re.ASCII)


def write_cohort(folder: Path, track: Track) -> Cohort:
    """The first annotated scans by name. Files that exist are left as they are."""
    cohort = Cohort.at(folder)
    homes = cohort.homes(**SPLIT)
    if sum(len(list(home.glob("[!.]*.nii.gz"))) for home in set().union(*homes)) >= sum(map(len, homes)):
        return cohort
    from evidential_seg.workbench.downloading import download  # Slicer's Python has no pooch.

    with tarfile.open(download(ADDRESS, CHECKSUM, track)) as archive:
        _write_new(folder / _CREDIT_FILE, f"{CREDIT}\n{_LICENCE}\n".encode())
        members = {found.groups(): each for each in archive if (found := _MEMBER.fullmatch(each.name))}
        names = sorted(name for kind, name in members if kind == "labels")
        for name, folders in zip(names, homes, strict=False):
            for home, kind in zip(folders, ("images", "labels"), strict=False):
                if contents := archive.extractfile(members[kind, name]):
                    _write_new(home / name, contents.read())
    return cohort


def _write_new(path: Path, contents: bytes) -> None:
    if not path.exists():
        with atomic_path(path, durable=False) as partial:
            partial.write_bytes(contents)
