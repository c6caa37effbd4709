"""Listing the scans and masks under a folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.filenames import SLICER_SEGMENTATION, format_of, stem_of
from evidential_seg.volumes.layout.entry import Entry, Findings
from evidential_seg.volumes.layout.words import folder_role, in_natural_order, key_of, without_mask_word
from evidential_seg.volumes.reading import blaming
from evidential_seg.volumes.source import Source

_PROJECT_FILES = {"project.json", "classes.json"}
_DATA_FILE = re.compile(r"\.img(\.gz)?$", re.IGNORECASE)
_BARE_DICOM_STARTS = (b"\x08\x00\x00\x00", b"\x08\x00\x05\x00", b"\x08\x00\x08\x00")


def list_entries(root: Path, answers: Answers, findings: Findings, apart: Path | None = None) -> list[Entry]:
    """Everything under `root` but `apart`, marked as a mask if its name, folder or header says so."""
    if not root.exists():
        raise UserError(f"{root} does not exist.", "Check the path.")
    if root.is_dir():
        files = list(_walk(root, {apart.resolve()} if apart and apart != root else set(), findings))
        files = [file for file in files if file != apart]
    else:
        files, root = [_header_file(root)], root.parent
    entries, dicom_files = [], []
    for file in files:
        kind = format_of(file) or ("dicom" if _is_dicom(file) else None)
        if kind and _is_nameable(file, findings):
            if kind == "dicom":
                dicom_files.append(file)
            else:
                entries += _file_entries(file, root, answers, findings)
    if dicom_files:
        with blaming(Source(path=root)):
            from evidential_seg.volumes.layout.studies import dicom_entries
        entries += dicom_entries(dicom_files, root, answers, findings)
    return entries


def _walk(folder: Path, seen: set[Path], findings: Findings) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        with os.scandir(folder) as listing:
            children = {child.name: child.is_dir() for child in listing if not child.name.startswith(".")}
    except OSError as error:
        cause = f"{folder} cannot be opened: {error.strerror}."
        findings.problems.append(Problem(case=folder.name, cause=cause, remedy="Check its permissions."))
        return
    if children.keys() >= _PROJECT_FILES:  # A project's predictions are not scans.
        return
    for name in sorted(children, key=in_natural_order):
        if not children[name]:
            yield folder / name
        elif name in ("imagesTs", "labelsTs") and "imagesTr" in children:
            findings.notices.append(f"{name} is a test set and was left out.")
        elif name != "__MACOSX" and not (
            name in ("func", "fmap") and folder.name.startswith(("sub-", "ses-"))
        ):
            yield from _walk(folder / name, seen, findings)


def _header_file(file: Path) -> Path:
    return file.with_name(_DATA_FILE.sub(r".hdr\1", file.name))


def _is_dicom(file: Path) -> bool:
    """By its marker or, for an old file without one, by its first tag."""
    if file.name.upper() == "DICOMDIR" or not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            start = stream.read(132)
    except OSError:
        return not file.suffix  # Reading it as DICOM names the cause.
    return start[128:] == b"DICM" or (not file.suffix and start.startswith(_BARE_DICOM_STARTS))


def _is_nameable(file: Path, findings: Findings) -> bool:
    shown = str(file).encode(errors="replace").decode()
    if shown != str(file):
        cause = f"The name of {shown} is not valid Unicode."
        findings.problems.append(Problem(case=Path(shown).name, cause=cause, remedy="Rename it."))
    return shown == str(file)


def _file_entries(file: Path, root: Path, answers: Answers, findings: Findings) -> list[Entry]:
    folders, stem = file.parent.relative_to(root).parts, stem_of(file)
    is_mask = (
        without_mask_word(stem) is not None
        or file.name.lower().endswith(SLICER_SEGMENTATION)
        or any(folder_role(folder)[1] for folder in folders)
        or any(f"_{key_of(stem)}".endswith(f"_{key_of(name)}") for name in answers.structures)
    )
    entry = Entry(folders, stem, Source(path=file, answers=answers), is_mask)
    if format_of(file) != "hdf5":
        return [entry]
    with findings.about(stem), blaming(entry.source):
        from evidential_seg.volumes.formats import hdf5

        return [
            replace(entry, source=entry.source.model_copy(update={"key": key}), is_mask=key == hdf5.LABEL)
            for key in hdf5.keys(entry.source)
        ] or [entry]
    return []
