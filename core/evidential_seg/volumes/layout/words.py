"""What the names of files and folders say of their role."""

import re
import unicodedata
from collections.abc import Sequence

SEPARATORS = "_-. "
_S = "[_. -]"
_MASK = r"(?:seg(?:mentation)?s?|masks?|labels?|labelmaps?|gt|(?:ground[_ -]?)?truth|annotations?|dseg)"
_IMAGE = r"(?:images?|imaging|imgs?|volumes?|vol|scans?)"
_CHANNELS = (
    *("t1", "t1w", "t1ce", "t1c", "t1gd", "t1n", "t2", "t2w", "t2f", "flair", "t2starw", "pdw", "swi"),
    *("dwi", "adc", "hbv", "ct", "mr", "mri", "pet", "pt", "suv"),
)
_PLUMBING = r"anat|dicom|dcm|nifti|nii|raw|data|slices|structures"
_UNTELLING = re.compile(
    # Splits, and what scanners and archives call studies and series.
    r"train(ing)?|test(ing)?|val(idation)?|(series|study|se|st|ser|stu)[_ -]?\d*"
    r"|\d+(\.\d+){3,}|\d+\.0+-.*|\d\d-\d\d-\d{4}-.*",
    re.IGNORECASE,
)


def key_of(name: str) -> str:
    """Equal for names that differ in letter case, separators or how accents are stored."""
    return re.sub(f"{_S}+", "_", unicodedata.normalize("NFC", name).casefold()).strip("_")


def in_natural_order(name: str) -> list[str | int]:
    """A sort key that puts case2 before case10."""
    return [
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.casefold()))
    ]


def without_mask_word(name: str) -> str | None:
    """Gives case1 for case1_seg and label_case1, "" for mask, and None if the name does not say mask."""
    return _without(_MASK, name)


def without_image_word(name: str) -> str:
    rest = _without(_IMAGE, name)
    return name if rest is None else rest


def folder_role(name: str) -> tuple[str, bool]:
    """What a folder's name says besides its role, and whether it holds masks."""
    found = re.fullmatch(
        rf"(?:(.*){_S})?(?:({_MASK})|{_IMAGE})(?:tr|ts|val)?|{_PLUMBING}", name, re.IGNORECASE
    )
    return (found[1] or "", bool(found[2])) if found else (name, False)


def split_channel(name: str, extra: Sequence[str] = ()) -> tuple[str, str | None]:
    """Gives case1 and t1 for case1_T1."""
    words = "|".join(map(re.escape, (*extra, *_CHANNELS)))
    found = re.fullmatch(rf"(?:(.*?){_S}+)??({words})", name, re.IGNORECASE)
    return (found[1] or "", found[2].lower()) if found else (name, None)


def is_telling(name: str) -> bool:
    """Whether a folder's name can be that of a case."""
    return not _UNTELLING.fullmatch(name)


def has_digit(name: str) -> bool:
    """The names of cases nearly always have one, and those of structures seldom."""
    return any(map(str.isdecimal, name))


def _without(word: str, name: str) -> str | None:
    rest = None
    # Slicer adds "-label" to names that already end in "Segmentation".
    while found := re.fullmatch(rf"(?:(.*?)(?:{_S}+|(?<=\d)|(?=segmentation)))??{word}", name, re.IGNORECASE):
        name = rest = found[1] or ""
    if rest is None and (found := re.fullmatch(rf"{word}(?:{_S}+|(?=\d))(.+)", name, re.IGNORECASE)):
        return found[1]
    return rest
