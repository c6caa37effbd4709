"""What names, folders and DICOM headers say about which cases show the same patient."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from evidential_seg.project.cases import Case
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.filenames import format_of
from evidential_seg.volumes.layout.words import folder_role, has_digit, is_telling, key_of

Groups = list[list[str]]
"""Names of cases that seem to belong together."""

_PATIENT = re.compile(
    r"(?<![a-z])(?:(?:patient|pat|pt|subject|subj|sub|participant|case)_?\d+|p\d+|sub_[^\W_]+)(?!\d)"
)
_REPEAT = re.compile(
    r"(?<![a-z])(?:(?:frame|phase|echo|slice|ses|session|visit|timepoint|tp|day|week|month)_?\d+"
    r"|(?:follow_?up|fu)\d*|baseline|pre(?:op)?|post(?:op)?|e[ds]|left|right)(?![a-z\d])"
)
_LAST_PART = re.compile(r"_(?:(?:19|20)\d\d_\d\d_\d\d|[^_]+)$|(?<=\d)[a-z]$")
_BATCH = re.compile(r"(?:batch|site|cent(?:er|re)|hospital|cohort|group|fold|part|round|set|dataset)_?\w?\d*")
_PLACEHOLDER = re.compile(r"(?:anon\D*|unknown|none|null|n_?a|patient|removed|0*|x+)")
_MOST_SCANS = 12
"""Of one patient, for a group that nothing but its shape suggests."""


def by_name(names: Sequence[str]) -> Groups:
    """patient01_frame03 and patient01_frame12; or a_1 and a_2 beside b_1 and c_1."""
    keys = [(name, key_of(name)) for name in names]
    stems = _grouped((name, _LAST_PART.sub("", key)) for name, key in keys)
    sure = _grouped((name, _patient_in(key) or _without_repeats(key)) for name, key in keys)
    return [*sure.values(), *(stems.values() if _could_be_patients(stems) else ())]


def by_folder(cases: Sequence[Case]) -> Groups:
    """A folder that is named like a patient, or is one of several that each hold a few scans."""
    paths = {case.name: case.reference.path.parts for case in cases}
    levels = zip(*paths.values(), strict=False)
    shared = len([*takewhile(lambda level: len(set(level)) == 1, levels)])
    below: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, parts in paths.items():
        for depth in range(shared, len(parts) - 1):
            below[parts[:depth]][parts[depth]].append(name)
    groups: Groups = []
    named: list[tuple[str, str]] = []
    for folders in below.values():
        named += [(name, _patient_in(key_of(folder))) for folder, names in folders.items() for name in names]
        telling = {folder: names for folder, names in folders.items() if _could_name_a_patient(folder)}
        groups += telling.values() if _could_be_patients(telling) else ()
    return [*groups, *_grouped(named).values()]


def by_header(cases: Sequence[Case]) -> Groups:
    """The same DICOM patient. Whatever identifies one is compared in memory and goes no further."""
    return [*_grouped(_identities(cases)).values()]


def _identities(cases: Sequence[Case]) -> Iterator[tuple[str, str]]:
    for case in cases:
        file = case.reference.first_file
        if format_of(file) in (None, "dicom"):
            with suppress(UserError):  # A scan that cannot be read is reported where it is needed.
                yield case.name, _identity(case, file)


def _identity(case: Case, file: Path) -> str:
    from evidential_seg.volumes.formats.dicom.files import opened
    from evidential_seg.volumes.reading import blaming

    tags = ["PatientID", "PatientName", "StudyInstanceUID"]
    with blaming(case.reference), opened(file, stop_before_pixels=True, specific_tags=tags) as dataset:
        texts = (key_of(str(dataset.get(tag) or "").replace("^", " ")) for tag in tags)
        return next((text for text in texts if not _PLACEHOLDER.fullmatch(text)), "")


def _patient_in(key: str) -> str:
    """The name up to the patient's number, since two sites may each have a patient 1."""
    found = _PATIENT.search(key)
    return _without_repeats(key[: found.end()]) if found else ""


def _without_repeats(key: str) -> str:
    return key_of(_REPEAT.sub("", key))


def _could_name_a_patient(folder: str) -> bool:
    return is_telling(folder) and folder_role(folder)[0] == folder and not _BATCH.fullmatch(key_of(folder))


def _could_be_patients(groups: dict[str, list[str]]) -> bool:
    """Many small groups are patients. A few large ones are organs, sites or diagnoses."""
    sizes = [len(names) for names in groups.values()]
    if len(sizes) < 2 or max(sizes) > _MOST_SCANS:
        return False
    return all(map(has_digit, groups)) or (len(sizes) > 2 and 2 * max(sizes) <= sum(sizes))


def _grouped(keyed: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name, key in keyed:
        if key:
            groups[key].append(name)
    return groups
