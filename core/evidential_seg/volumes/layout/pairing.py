"""Finding the case that each mask belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import mean

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import SLICER_SEGMENTATION, format_of, stem_of
from evidential_seg.volumes.layout.entry import Entry, Findings
from evidential_seg.volumes.layout.grouping import Group, plain_folders
from evidential_seg.volumes.layout.words import (
    SEPARATORS,
    has_digit,
    is_telling,
    key_of,
    split_channel,
    without_image_word,
    without_mask_word,
)
from evidential_seg.volumes.reading import blaming
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.structures import name_key

Alias = tuple[str, ...]
_MOSTLY = 0.7


def pair_masks(groups: Sequence[Group], masks: Sequence[Entry], findings: Findings) -> None:
    """Adds each mask to its group, with the structure that its name gives."""
    index: dict[Alias, list[Group]] = defaultdict(list)
    for group in groups:
        for alias in set(_aliases(group)):
            index[alias].append(group)
    for mask in masks:
        with findings.about(mask_base(mask) or mask.source.path.parent.name):
            group, structure = _owner(mask, index)
            group.masks.append(_as_structure(mask, structure))


def pair_with_known(masks: Sequence[Entry], known: Mapping[str, Source]) -> tuple[list[Group], list[Entry]]:
    """The known cases that have masks among these, and the masks that are left."""
    groups = [Group((), name, [_known_scan(source)], name=name) for name, source in known.items()]
    pair_masks(groups, masks, Findings())
    paired = {(mask.folders, mask.stem, mask.source.path) for group in groups for mask in group.masks}
    return (
        [replace(group, scans=[]) for group in groups if group.masks],
        [mask for mask in masks if (mask.folders, mask.stem, mask.source.path) not in paired],
    )


def group_masks(masks: Sequence[Entry]) -> list[Group]:
    """Cases for masks that come without scans. In a folder for each case, file names are structures."""
    numbered = defaultdict(list)
    for mask in masks:
        numbered[plain_folders(mask)].append(has_digit(mask_base(mask)))
    case_folders = {
        place
        for place, digits in numbered.items()
        if place and is_telling(place[-1]) and (len(numbered) > 1 or has_digit(place[-1]))
        if mean(digits) < _MOSTLY  # Some structures have a number too: rib_2.
    }
    groups: dict[tuple[object, ...], Group] = {}
    for mask in masks:
        place, structure = plain_folders(mask), None
        base = split_channel(mask_base(mask), mask.source.answers.channels)[0]
        if place in case_folders:
            base, structure = "", None if key_of(base) == key_of(place[-1]) else base
        groups.setdefault((place, key_of(base)), Group(place, base)).masks.append(
            _as_structure(mask, structure)
        )
    return list(groups.values())


def number_structures(groups: Sequence[Group], class_names: dict[int, str]) -> None:
    """Gives a structure with files of its own the same value in every case."""
    values = {name_key(name): value for value, name in class_names.items()}
    names = {name_key(mask.source.structure or "") for group in groups for mask in group.masks}
    start = max(class_names, default=0) + 1
    values |= {name: value for value, name in enumerate(sorted(names - {"", *values}), start)}
    for group in groups:
        group.masks = [
            replace(
                mask, source=mask.source.model_copy(update={"value": values[name_key(mask.source.structure)]})
            )
            if mask.source.structure
            else mask
            for mask in group.masks
        ]


def names_structures(source: Source) -> bool:
    """Whether it is a .seg.nrrd, a DICOM SEG or an RTSTRUCT."""
    is_dicom_object = not source.members and format_of(source.path) in ("dicom", None)
    return is_dicom_object or source.path.name.lower().endswith(SLICER_SEGMENTATION)


def mask_base(mask: Entry) -> str:
    rest = without_mask_word(mask.stem)
    return mask.stem if rest is None else rest


def _known_scan(source: Source) -> Entry:
    entry = Entry((), "" if source.members else stem_of(source.path), source)
    if format_of(source.first_file) in ("dicom", None):
        with suppress(UserError), blaming(source):  # The scan may be out of reach.
            from evidential_seg.volumes.formats.dicom.files import read_file

            file = read_file(source.first_file)
            return replace(entry, series=file.series, frame_of_reference=file.frame_of_reference)
    return entry


def _as_structure(mask: Entry, structure: str | None) -> Entry:
    return (
        replace(mask, source=mask.source.model_copy(update={"structure": structure})) if structure else mask
    )


def _aliases(group: Group) -> Iterator[Alias]:
    folders = tuple(map(key_of, group.folders))
    for name in (group.name, group.base, *(scan.stem for scan in group.scans)):
        for key in filter(None, (key_of(name), key_of(without_image_word(name)))):
            yield "path", *folders, key
            yield "name", key
    for depth in range(len(folders) + 1):
        yield "folder", *folders[:depth]
    if not group.base:
        yield "own folder", *folders
    for depth, folder in enumerate(folders, 1):
        if not group.base or has_digit(folder) or folder in key_of(group.base):
            yield "own folder", *folders[:depth]
            yield "folder name", folder
    yield "digits", *_digits(group.name)
    for scan in group.scans:
        yield "series", scan.series
        yield "frame", scan.frame_of_reference


def _guesses(mask: Entry) -> Iterator[tuple[Alias, str | None]]:
    """From the surest to the least sure, each with the structure that the mask then shows."""
    folders, base = tuple(map(key_of, plain_folders(mask))), mask_base(mask)
    if mask.series:
        yield ("series", mask.series), None
    names = [key_of(name) for name in (mask.stem, base, split_channel(base, mask.source.answers.channels)[0])]
    for key in filter(None, names):
        yield ("path", *folders, key), None
    if mask.frame_of_reference:
        yield ("frame", mask.frame_of_reference), None
    for key in filter(None, names):
        yield ("name", key), None
        yield ("folder name", key), None
    for found in reversed(list(re.finditer(r"[_. -]+(?=[^\W\d_])", base))):
        key, rest = key_of(base[: found.start()]), _structure_name(base[found.end() :])
        yield ("path", *folders, key), rest
        yield ("name", key), rest
    structure = _structure_name(base) if names[2] else None
    # A name that says nothing, or one that is known to be no case's, may go with any scan beside it.
    named = name_key(base) in map(name_key, mask.source.answers.structures)
    beside = "folder" if not structure or named or names_structures(mask.source) else "own folder"
    for depth in range(len(folders), 0, -1):
        # In a folder that several cases will share, a numbered name is that of a case that is missing.
        if has_digit(folders[depth - 1]) or not has_digit(base):
            yield (beside, *folders[:depth]), structure
            yield ("name", folders[depth - 1]), structure
            yield ("folder name", folders[depth - 1]), structure
    if base.isdecimal():
        yield ("digits", *_digits(base)), None
    if not folders and not has_digit(base):
        yield (beside,), structure


def _owner(mask: Entry, index: dict[Alias, list[Group]]) -> tuple[Group, str | None]:
    folders = tuple(map(key_of, plain_folders(mask)))
    # A mask that lies among scans belongs to one of them, not to a namesake elsewhere.
    within = folders if ("folder", *folders) in index else ()
    rivals: list[Group] = []
    for alias, structure in _guesses(mask):
        found = index.get(alias, [])
        if alias[0] != "series" and (within or mask.frame_of_reference):
            found = [group for group in found if _may_own(group, mask, within)]
        if rivals:  # A weaker clue may only choose among the cases that a stronger one left.
            found = sorted(set(found).intersection(rivals), key=lambda group: group.name)
        if len(found) == 1:
            return found[0], structure
        if "folder" not in alias[0]:
            rivals = found or rivals
    if rivals:
        raise UserError(
            f"The mask {mask.source} fits several scans, such as {rivals[0].name} and {rivals[1].name}.",
            "Name it exactly as its case.",
        )
    raise UserError(
        f"The mask {mask.source} has no scan of that name.", "Name it as its scan, or add the scan."
    )


def _may_own(group: Group, mask: Entry, within: tuple[str, ...]) -> bool:
    frames = {scan.frame_of_reference for scan in group.scans} - {""}
    if frames and mask.frame_of_reference:
        return mask.frame_of_reference in frames
    return tuple(map(key_of, group.folders[: len(within)])) == within


def _structure_name(text: str) -> str | None:
    """Less the channel that it was drawn on and the keys of BIDS."""
    words = re.sub(r"(?<![a-z])(label|desc|space)-", "", text).split("_")
    return "_".join(word for word in words if split_channel(word)[0]).strip(SEPARATORS) or None


def _digits(name: str) -> list[str]:
    return [number.lstrip("0") for number in re.findall(r"\d+", name)]
