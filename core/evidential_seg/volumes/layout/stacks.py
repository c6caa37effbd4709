"""Telling folders of numbered slices from folders of 2-D cases."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.layout.entry import Entry, Findings
from evidential_seg.volumes.layout.words import SEPARATORS, folder_role, is_telling
from evidential_seg.volumes.reading import read_header

_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")
_SLICE_WORD = re.compile(r"(?<![a-z])(slice|slc|z)[_. -]*$", re.IGNORECASE)
_CASE_WORD = re.compile(r"(case|patient|subject)[_. -]*$", re.IGNORECASE)


def stacked(entries: Sequence[Entry], findings: Findings, like_scans: bool | None = None) -> list[Entry]:
    """Joins slices into volumes. Masks are joined or not `like_scans`, if that is known."""
    result = []
    runs: dict[tuple[object, ...], list[tuple[int, Entry]]] = defaultdict(list)
    for entry in entries:
        if format_of(entry.source.path) in ("tiff", "picture") and (found := _NUMBERED.fullmatch(entry.stem)):
            runs[found[1], found[3], entry.folders, entry.is_mask].append((int(found[2]), entry))
        else:
            result.append(entry)
    for (before, after, *_), run in runs.items():
        numbers, members = zip(*sorted(run, key=lambda member: member[0]), strict=True)
        name = str(before).strip(SEPARATORS) or members[0].source.path.parent.name
        with findings.about(name):
            if len(run) > 1 and like_scans is not False and _are_slices(members, str(before), like_scans):
                _check_complete(numbers, members[0])
                stem = (_SLICE_WORD.sub("", str(before)).strip(SEPARATORS) + str(after)).strip(SEPARATORS)
                names = tuple(member.source.path.name for member in members)
                source = members[0].source.model_copy(
                    update={"path": members[0].source.path.parent, "members": names}
                )
                result.append(replace(members[0], stem=stem, source=source))
                findings.notices.append(
                    "Numbered pictures were read as the slices of a volume. "
                    "If each is a case of its own, give --numbered-images cases."
                )
            else:
                result += members
    return result


def is_stack(entry: Entry) -> bool:
    return bool(entry.source.members) and format_of(entry.source.first_file) in ("tiff", "picture")


def _are_slices(members: Sequence[Entry], before: str, like_scans: bool | None) -> bool:
    first = members[0]
    answer = first.source.answers.numbered_images
    if answer == "cases" or (answer is None and _CASE_WORD.search(before)):
        return False
    shapes = set()
    for member in members:
        with Findings().about(""):  # A damaged picture is reported when it is read.
            shapes.add(read_header(member.source).grid.shape)
        if any(shape[2] > 1 for shape in shapes):
            return False
    if answer or like_scans or _SLICE_WORD.search(before):
        return True
    if len(shapes) != 1:
        return False
    if any(name and is_telling(name) for name, _ in map(folder_role, first.folders)):
        return True
    raise UserError(
        f"{first.source.path.parent} holds {len(members)} numbered pictures of one size, "
        "which may be the slices of a volume or separate cases.",
        "Give --numbered-images slices or --numbered-images cases.",
    )


def _check_complete(numbers: Sequence[int], first: Entry) -> None:
    step = min(after - before for before, after in pairwise(numbers))
    for before, after in pairwise(numbers):
        if after - before != step or not step:
            raise UserError(
                f"The slices in {first.source.path.parent} are unevenly numbered: {after} follows {before}.",
                "Add what is missing, or give --numbered-images cases if each picture is a case.",
            )
