"""Sorting DICOM files into series. Names come from files and folders, never from headers."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.filenames import stem_of
from evidential_seg.volumes.formats.dicom.files import MASK_MODALITIES, DicomFile, read_file
from evidential_seg.volumes.layout.entry import Entry, Findings
from evidential_seg.volumes.layout.words import key_of
from evidential_seg.volumes.reading import blaming
from evidential_seg.volumes.source import Source

Series = list[DicomFile]
_LOCALISER = re.compile(r"locali[sz]er|scout|topogram|survey|screen ?save|dose ?report", re.IGNORECASE)


def dicom_entries(paths: Sequence[Path], root: Path, answers: Answers, findings: Findings) -> list[Entry]:
    files = []
    for path in paths:
        with findings.about(stem_of(path)), blaming(Source(path=path)):
            if not (file := read_file(path)).modality and not file.frames:
                raise ValueError("it is not DICOM, or is cut short")
            files.append(file)
    masks = [file for file in files if file.modality in MASK_MODALITIES]
    images = [file for file in files if file.frames and file.modality not in (*MASK_MODALITIES, "RTDOSE")]
    scans = _without_extras(_series(images))
    if passed_over := len(files) - len(masks) - sum(map(len, scans)):
        findings.notices.append(f"DICOM localisers, copies and other files passed over: {passed_over}.")
    studies = defaultdict(list)
    for series in scans:
        studies[series[0].study or series[0].path.parent].append(series)
    if answers.series:
        entries = _chosen(studies.values(), root, answers, findings)
    else:
        entries = _named(scans, [_entry(series, root, answers) for series in scans])
        if several := next((study for study in studies.values() if len(study) > 1), None):
            findings.notices.append(
                f"Each DICOM series is a case, also where a study has several ({_listed(several)}). "
                "To use only some, or several as channels, name them with --series A,B."
            )
    return entries + [replace(_entry([mask], root, answers), is_mask=True) for mask in masks]


def _series(files: Iterable[DicomFile]) -> list[Series]:
    stacks: dict[object, list[Series]] = defaultdict(list)
    for file in files:
        # Files without positions cannot be stacked, but for those of one slice each in one series.
        alone = not file.frames[0].position and (
            len(file.frames) > 1 or file.modality not in ("CT", "MR", "PT")
        )
        key = (file.path if alone else file.path.parent), file.series, file.shape, file.image_type[2:3]
        stack = next((stack for stack in stacks[key] if _parallel(stack[0], file)), None)
        if stack is None:
            stacks[key].append([file])
        else:
            stack.append(file)
    joined: dict[object, list[Series]] = defaultdict(list)
    for stack in (_without_copies(stack) for group in stacks.values() for stack in group):
        others = joined[stack[0].study, stack[0].series, stack[0].shape, stack[0].image_type[2:3]]
        start = next((other for other in others if _continues(other, stack)), None)
        if start is None:
            others.append(stack)
        else:
            start += stack
    return [sorted(series, key=lambda file: file.instance) for group in joined.values() for series in group]


def _parallel(first: DicomFile, second: DicomFile) -> bool:
    ours, theirs = first.frames[0].directions, second.frames[0].directions
    return ours == theirs or (len(ours) == len(theirs) and np.allclose(ours, theirs, atol=1e-3))


def _without_copies(series: Series) -> Series:
    return list(
        {(file.uid or file.path, file.instance, file.frames[0].position): file for file in series}.values()
    )


def _continues(first: Series, second: Series) -> bool:
    """Discs spread a series over folders. Anonymisers give different scans one identifier."""
    placed = bool(first[0].series and first[0].frames[0].position) and _parallel(first[0], second[0])
    return placed and {file.instance for file in first}.isdisjoint(file.instance for file in second)


def _without_extras(found: list[Series]) -> list[Series]:
    """Drops localisers, and single pictures or screenshots that come with a volume."""

    def is_volume(series: Series) -> bool:
        return bool(series[0].frames[0].position) and sum(len(file.frames) for file in series) > 1

    scans = [
        series for series in found if not _LOCALISER.search(f"{series[0].image_type} {series[0].description}")
    ]
    with_volume = {series[0].study for series in scans if is_volume(series)}
    return [series for series in scans if is_volume(series) or series[0].study not in with_volume]


def _entry(series: Series, root: Path, answers: Answers) -> Entry:
    first = series[0]
    if len(series) == 1:
        folder, stem = first.path.parent, stem_of(first.path)
        source = Source(path=first.path, answers=answers)
    else:
        folder, stem = _common_folder(series), ""
        members = tuple(file.path.relative_to(folder).as_posix() for file in series)
        source = Source(path=folder, members=members, answers=answers)
    folders = folder.relative_to(root).parts
    return Entry(folders, stem, source, series=first.series, frame_of_reference=first.frame_of_reference)


def _named(scans: Sequence[Series], entries: Sequence[Entry]) -> list[Entry]:
    """Series that share a folder are told apart by their numbers or, failing that, their first files."""
    in_folder = Counter(entry.folders for entry in entries)
    numbers = Counter(
        (entry.folders, series[0].series_number) for series, entry in zip(scans, entries, strict=True)
    )
    named = []
    for (first, *_), entry in zip(scans, entries, strict=True):
        if not entry.stem and in_folder[entry.folders] > 1:
            unique = numbers[entry.folders, first.series_number] == 1
            label = f"series{first.series_number}" if unique else stem_of(first.path)
            entry = replace(entry, stem=f"{entry.source.path.name}_{label}")
        named.append(entry)
    return named


def _chosen(studies: Iterable[list[Series]], root: Path, answers: Answers, findings: Findings) -> list[Entry]:
    """One case for each study, with a channel for each word of the answer."""
    entries = []
    folders = [(study, _common_folder([file for series in study for file in series])) for study in studies]
    sharing = Counter(folder for _, folder in folders)
    for study, folder in folders:
        stem = f"{folder.name}_{stem_of(study[0][0].path)}" if sharing[folder] > 1 else ""
        with findings.about(stem or folder.name):
            entries += [
                replace(
                    _entry(_matching(word, study, folder), root, answers),
                    folders=folder.relative_to(root).parts,
                    stem=stem,
                    channel=word.lower(),
                )
                for word in answers.series
            ]
    return entries


def _matching(word: str, study: list[Series], folder: Path) -> Series:
    def names(series: Series) -> list[str]:
        first = series[0]
        return [key_of(text) for text in (first.description, first.modality, first.path.parent.name)]

    key = key_of(word)
    exact = [series for series in study if key in (*names(series), str(series[0].series_number))]
    found = exact or [series for series in study if key in names(series)[0]]
    if len(found) != 1:
        raise UserError(
            f"{len(found) or 'No'} series in {folder} match {word!r}; it has {_listed(study)}.",
            "Give --series a number, or a part of the description that fits one series.",
        )
    return found[0]


def _listed(study: Iterable[Series]) -> str:
    return ", ".join(f"{first.series_number}: {first.description or first.modality}" for first, *_ in study)


def _common_folder(files: Iterable[DicomFile]) -> Path:
    return Path(os.path.commonpath({file.path.parent for file in files}))
