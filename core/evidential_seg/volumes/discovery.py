"""Finding the cases in a folder, and the mask of each."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.layout.channels import (
    channels_by_time,
    masks_by_time,
    match_channels,
    usual_channels,
)
from evidential_seg.volumes.layout.dataset import Dataset, find_dataset
from evidential_seg.volumes.layout.entry import Entry, Findings
from evidential_seg.volumes.layout.grouping import Group, fold, group_scans, name_groups, plain_folders
from evidential_seg.volumes.layout.listing import list_entries
from evidential_seg.volumes.layout.pairing import (
    group_masks,
    mask_base,
    names_structures,
    number_structures,
    pair_masks,
    pair_with_known,
)
from evidential_seg.volumes.layout.stacks import is_stack, stacked
from evidential_seg.volumes.layout.words import in_natural_order, key_of
from evidential_seg.volumes.source import Source

_NO_ANSWERS = Answers()


class FoundCase(Spec):
    name: str
    channels: dict[str, Source] = Field(default_factory=dict)
    mask: tuple[Source, ...] = ()
    """One label map, or files of named structures."""


@dataclass(frozen=True)
class Found:
    cases: tuple[FoundCase, ...]
    problems: tuple[Problem, ...] = ()
    class_names: dict[int, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    unknown_value: int | None = None
    """The value that dataset.json gives to voxels that nobody annotated."""


def find_cases(
    images: Path | None,
    labels: Path | None = None,
    answers: Answers = _NO_ANSWERS,
    known: Mapping[str, Source] | None = None,
) -> Found:
    """Each path is a folder or a file. Reads the headers of the scans, and no voxels.

    Without `labels`, masks are looked for among the images. Without `images`, the cases have only masks,
    and take the names of the `known` cases that they belong to, each given with its scan.
    """
    # Not `resolve`: a link's own name is the case's.
    images, labels = (Path(os.path.abspath(path)) if path else None for path in (images, labels))  # noqa: PTH100
    findings, dataset = Findings(), find_dataset(images, labels)
    scans, masks = _scans_and_masks(images, labels, answers, findings)
    if images:
        groups = group_scans(scans, masks, dataset, findings)
        name_groups(groups, images)
        if len(groups) == 1 and labels and labels.is_file():
            groups[0].masks = masks
        else:
            pair_masks(groups, masks, findings)
    else:
        paired, masks = pair_with_known(masks, known or {})
        groups = group_masks(masks)
        name_groups(groups, labels or Path())
        groups += paired
    number_structures(groups, dataset.class_names)
    cases = _uniquely_named([case for group in groups for case in _cases(group, dataset, findings)], findings)
    if images:
        cases = _with_usual_channels(cases, dataset, findings)
    return Found(
        tuple(sorted(cases, key=lambda case: in_natural_order(case.name))),
        tuple(dict.fromkeys(findings.problems)),
        dataset.class_names,
        tuple(dict.fromkeys(findings.notices)),
        dataset.unknown_value,
    )


def _scans_and_masks(
    images: Path | None, labels: Path | None, answers: Answers, findings: Findings
) -> tuple[list[Entry], list[Entry]]:
    scans, masks, like_scans = [], [], None
    if images:
        entries = _listed(images, answers, findings, apart=labels)
        if images.is_file() and len(entries) == 1 and not entries[0].series:
            entries = [replace(entries[0], is_mask=False)]
        masks = [entry for entry in entries if entry.is_mask]
        # BIDS keeps processed copies of the scans with its masks.
        scans = [entry for entry in entries if not entry.is_mask and "derivatives" not in entry.folders]
        scans = stacked(scans, findings)
        if not scans and findings.problems:  # Every mask would only be said to lack its scan.
            return [], []
        like_scans = any(map(is_stack, scans)) if scans else None
    if labels and labels != images:
        masks = _masks_among(_listed(labels, answers, findings, apart=images), scans)
    return scans, stacked(masks, findings, like_scans)


def _listed(path: Path, answers: Answers, findings: Findings, apart: Path | None) -> list[Entry]:
    problems = len(findings.problems)
    entries = list_entries(path, answers, findings, apart)
    if path.is_file() and not entries and len(findings.problems) == problems:
        raise UserError(
            f"{path} is not a scan or a mask in a known format.",
            "Give NIfTI, Analyze, NRRD, MetaImage, DICOM, TIFF, PNG, JPEG or HDF5.",
        )
    return entries


def _masks_among(entries: Sequence[Entry], scans: Sequence[Entry]) -> list[Entry]:
    """All in a labels folder is a mask, but for the scans that lie beside files that say they are masks."""
    marked = [entry for entry in entries if entry.is_mask]
    taken = {(plain_folders(entry), key_of(mask_base(entry))) for entry in marked}
    taken |= {(folders, "") for folders, _ in taken}
    files = {(scan.source.path, scan.source.key) for scan in scans}
    others = [
        entry for entry in entries if not entry.is_mask and (entry.source.path, entry.source.key) not in files
    ]
    beside = {
        scan.source.path
        for group in group_scans(others, marked, Dataset(), Findings())
        if (group.folders, key_of(group.base)) in taken
        for scan in group.scans
    }
    return marked + [
        replace(entry, is_mask=True)
        for entry in others
        if entry.source.path not in beside and entry.source.key is None and not (entry.series and marked)
    ]


def _cases(group: Group, dataset: Dataset, findings: Findings) -> Iterator[FoundCase]:
    """One for each time point. A case whose masks are in doubt goes on without them."""
    with findings.about(group.name):
        channels = channels_by_time(group.scans, dataset) if group.scans else []
        masks: list[tuple[Source, ...]] = [()] * len(channels)
        with findings.about(group.name):
            masks = masks_by_time(_one_annotation(group.masks), len(channels) or None)
        for time, mask in enumerate(masks):
            name = f"{group.name}_frame{time + 1:02}" if len(masks) > 1 else group.name
            yield FoundCase(name=name, channels=channels[time] if channels else {}, mask=mask)


def _one_annotation(masks: Sequence[Entry]) -> list[Source]:
    """Several files make one mask only if each names its structures."""
    sources = [mask.source for mask in masks]
    plain = [source for source in sources if not source.structure and not names_structures(source)]
    if plain and len(sources) > 1:
        other = next(source for source in sources if source is not plain[0])
        raise UserError(f"Both {plain[0]} and {other} are masks of this case.", "Keep only one of them.")
    return sources


def _uniquely_named(cases: Sequence[FoundCase], findings: Findings) -> list[FoundCase]:
    counts = Counter(fold(case.name) for case in cases)
    for case in cases:
        if counts[fold(case.name)] > 1:
            cause = f"{[*case.channels.values(), *case.mask][0]} would have the same name as another case."
            findings.problems.append(Problem(case=case.name, cause=cause, remedy="Rename one of them."))
    return [case for case in cases if counts[fold(case.name)] == 1]


def _with_usual_channels(cases: Sequence[FoundCase], dataset: Dataset, findings: Findings) -> list[FoundCase]:
    usual = usual_channels([case.channels for case in cases], dataset)
    matched = []
    for case in cases:
        with findings.about(case.name):
            channels = match_channels(case.channels, usual)
            matched.append(case.model_copy(update={"channels": channels}))
            if extra := [name for name, source in case.channels.items() if source not in channels.values()]:
                findings.notices.append(
                    f"Most cases lack the channel {', '.join(extra)}, so it was left out."
                )
    return matched
