"""Checking that an array holds labels."""

from collections.abc import Collection, Sequence

import numpy as np

from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.wording import counted, listed

MAX_LABEL = 2**31 - 1
_FEW_LABELS = 24
_SCATTERED = 40
_NOISY = 0.35
"""In a scan, a larger share of the voxels differ from both neighbours than this; in a mask, far fewer."""


def as_labels(array: np.ndarray, file: object) -> np.ndarray:
    """The same values in the smallest unsigned type that holds them. Refuses what cannot be a mask."""
    low, high = array.min(), array.max()
    if not 0 <= low <= high <= MAX_LABEL:
        raise _not_a_mask(file, f"its values run from {low:g} to {high:g}, and labels are 0 or more")
    dtype = np.min_scalar_type(round(float(high)))
    if array.dtype.kind == "f":
        labels = np.empty_like(array, dtype=dtype)
        for k in range(array.shape[2]):
            labels[..., k] = whole = np.rint(array[..., k])
            # A label stored with a scale factor comes back a little off.
            if np.abs(whole - array[..., k]).max() > 0.01:
                raise _not_a_mask(file, "its values are not whole numbers")
    else:
        labels = array.astype(dtype, copy=False)
    if high > _FEW_LABELS and _is_noisy(labels):
        raise _not_a_mask(
            file, f"it has {len(count_labels(labels)):,} values that change from voxel to voxel"
        )
    return labels


def count_labels(labels: np.ndarray) -> dict[int, int]:
    """The number of voxels of each value but 0."""
    flat = labels.ravel(order="K")
    counts: dict[int, int] = {}
    for start in range(0, flat.size, 2**22):
        piece = flat[start : start + 2**22]
        for value, count in zip(*np.unique(piece[piece != 0], return_counts=True), strict=True):
            counts[int(value)] = counts.get(int(value), 0) + int(count)
    return dict(sorted(counts.items()))


def check_values(labels: np.ndarray, allowed: Collection[int], file: object) -> None:
    """Refuses a value other than 0 and `allowed`, naming it with its number of voxels."""
    stray = [
        f"{value} ({counted(count, 'voxel')})"
        for value, count in count_labels(labels).items()
        if value not in allowed
    ]
    if stray:
        raise UserError(
            f"{file} has values that belong to no class: {listed(stray, 5)}.",
            "Add them to the classes with --classes, or erase them from the mask.",
        )


def numbered(classes: Sequence[LabelClass]) -> dict[int, LabelClass]:
    """For formats that allow only 1, 2, 3... Values that already run so stay as they are."""
    return dict(enumerate(sorted(classes, key=lambda label: label.value), 1))


def as_numbered(labels: np.ndarray, classes: Sequence[LabelClass]) -> np.ndarray:
    """Each class's number in `numbered`, and 0 elsewhere. The type has room for one number more."""
    numbers = np.zeros_like(labels, np.min_scalar_type(len(classes) + 1))
    for number, label in numbered(classes).items():
        numbers[labels == label.value] = number
    return numbers


def renumbering(classes: Sequence[LabelClass], format_name: str) -> list[str]:
    """What to tell the user, if `numbered` changes any value."""
    changes = [f"{c.name} is {n}, not {c.value}" for n, c in numbered(classes).items() if n != c.value]
    return [f"{format_name} allows no gaps between label values, so {'; '.join(changes)}."] if changes else []


def _is_noisy(labels: np.ndarray) -> bool:
    """Looks along the two longest axes of up to 16 slices."""
    planes = np.moveaxis(labels, int(np.argmin(labels.shape)), 0)
    planes = planes[:: -(-len(planes) // 16)]
    here = planes[:, 1:, 1:]
    marked = here != 0
    changing = marked & (here != planes[:, :-1, 1:]) & (here != planes[:, 1:, :-1])
    changes, values = np.count_nonzero(changing), len(np.unique(here))
    # A scan with wide flat areas has a smaller share, but each of its values turns up all over a slice.
    scattered = changes > _SCATTERED * values * len(planes)
    share = changes / (np.count_nonzero(marked) or 1)
    return bool(values > _FEW_LABELS and share > (_NOISY / 4 if scattered else _NOISY))


def _not_a_mask(file: object, reason: str) -> UserError:
    return UserError(
        f"{file} looks like an image, not a mask: {reason}.",
        "Check that --images and --labels are not swapped, and that the mask was saved without "
        "interpolation or lossy compression.",
    )
