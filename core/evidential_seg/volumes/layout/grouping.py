"""Gathering scans into named cases."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evidential_seg.specs.problems import Problem
from evidential_seg.volumes.layout.dataset import Dataset
from evidential_seg.volumes.layout.entry import Entry, Findings
from evidential_seg.volumes.layout.words import (
    folder_role,
    has_digit,
    is_telling,
    key_of,
    split_channel,
    without_image_word,
    without_mask_word,
)

SINGLE_CHANNEL = "image"
_NUMBERED = re.compile(r"(.+)_(\d{4})")
_MAX_NUMBERED_CHANNELS = 20


@dataclass(eq=False)
class Group:
    """The files of one case."""

    folders: tuple[str, ...]
    """Less those that only state a role, such as `images`."""
    base: str
    """What its files' names have in common; empty if its folder names it."""
    scans: list[Entry] = field(default_factory=list)
    masks: list[Entry] = field(default_factory=list)
    name: str = ""

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.folders, self.base) if self.base else self.folders


def plain_folders(entry: Entry) -> tuple[str, ...]:
    """Less roles and channels: images/t1/left and labels/left are the same place."""
    names = (name for name, _ in map(folder_role, entry.folders))
    return tuple(name for name in names if split_channel(name, entry.source.answers.channels)[0])


def group_scans(
    scans: Sequence[Entry], masks: Sequence[Entry], dataset: Dataset, findings: Findings
) -> list[Group]:
    numbered = _has_numbered_channels(scans, masks, dataset)
    groups: dict[tuple[object, ...], Group] = {}
    for entry in scans:
        base, channel = _base_and_channel(entry, numbered, dataset)
        folders = plain_folders(entry)
        group = groups.setdefault((tuple(map(key_of, folders)), fold(base)), Group(folders, base))
        group.scans.append(replace(entry, channel=channel))
    if numbered and not dataset.channel_names and len(groups) < len(scans):
        findings.notices.append(
            "Names that end in _0000, _0001 and so on were read as the channels of one case."
        )
    return _without_strangers(list(groups.values()), findings)


def name_groups(groups: Sequence[Group], root: Path) -> None:
    """Gives each the shortest name that no other has."""
    below = Counter(group.path[:depth] for group in groups for depth in range(1, len(group.path) + 1))
    choices = [_names(group, below, root) for group in groups]
    while True:
        taken = Counter(fold(names[0]) for names in choices)
        clashing = [names for names in choices if taken[fold(names[0])] > 1]
        if not any(len(names) > 1 for names in clashing):
            break
        for names in clashing:
            del names[: len(names) > 1]
    for group, names in zip(groups, choices, strict=True):
        group.name = unicodedata.normalize("NFC", names[0])


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _names(group: Group, below: Counter[tuple[str, ...]], root: Path) -> list[str]:
    path = group.path
    if not path:
        first = (group.scans or group.masks)[0]
        folder = folder_role(root.name)[0] if root.is_dir() else ""
        return [folder or first.stem or root.name or SINGLE_CHANNEL]
    telling = [part for part in group.folders if is_telling(part)]
    own = [
        part for depth, part in enumerate(group.folders, 1) if part in telling and below[path[:depth]] == 1
    ]
    names = [group.base or (telling or path)[-1], *reversed(own)]
    names += [f"{part}_{path[-1]}" for part in telling[::-1] if part != path[-1]][:1]
    return [*dict.fromkeys(names), "_".join(path)]


def _base_and_channel(entry: Entry, numbered: bool, dataset: Dataset) -> tuple[str, str]:
    extra = entry.source.answers.channels
    base, channel = (entry.stem, entry.channel) if entry.channel else split_channel(entry.stem, extra)
    if numbered and (found := _NUMBERED.fullmatch(entry.stem)):
        number = int(found[2])
        return found[1], dataset.channel_names[number] if number < len(dataset.channel_names) else found[2]
    for folder in reversed(entry.folders):
        rest, word = split_channel(folder, extra)
        channel = channel or (None if rest else word)
    return (base if without_image_word(base) else ""), channel or SINGLE_CHANNEL


def _has_numbered_channels(scans: Sequence[Entry], masks: Sequence[Entry], dataset: Dataset) -> bool:
    """Whether _0000 and _0001 are nnU-Net's channels, as in liver_7_0000, or cases, as in liver_0000."""
    numbers = defaultdict(set)
    for entry in scans:
        if found := _NUMBERED.fullmatch(entry.stem):
            numbers[found[1]].add(int(found[2]))
    bases = [base for base, seen in numbers.items() if 0 in seen]
    mask_names = {without_mask_word(entry.stem) or entry.stem for entry in masks}
    if not bases or max(map(max, numbers.values())) >= _MAX_NUMBERED_CHANNELS:
        return False
    if (
        dataset.channel_names
        or all(seen == {0} for seen in numbers.values())
        or not mask_names.isdisjoint(bases)
    ):
        return True
    own_masks = [
        f"{base}_{number:04}" in mask_names
        for base, seen in numbers.items()
        for number in seen
        if number or len(bases) == 1
    ]
    return not any(own_masks) and all(map(has_digit, bases))


def _without_strangers(groups: list[Group], findings: Findings) -> list[Group]:
    """In a folder whose ct.nii is the scan, liver.nii may be a mask, a channel or neither."""
    owned = {group.folders for group in groups if not group.base and group.folders and group.scans[0].stem}
    repeated = defaultdict(set)
    kept = []
    for group in groups:
        if group.base and group.folders in owned:
            findings.problems.append(
                Problem(
                    case=group.folders[-1],
                    cause=f"{group.scans[0].source} was left out: it may be a mask or a channel.",
                    remedy="Name masks with --structures, or all the channels with --channels.",
                )
            )
        else:
            kept.append(group)
            repeated[group.base].add(group.folders)
    shared = [base for base, folders in repeated.items() if base and len(folders) > 1]
    if len(shared) > 1:
        findings.notices.append(
            f"Files named {shared[0]} and {shared[1]} are in several folders, and each is a case of its own. "
            "If they are channels, name each with --channels; if masks, with --structures."
        )
    return kept
