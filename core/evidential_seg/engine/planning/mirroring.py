"""Whether the annotations allow training on scans mirrored from left to right."""

from collections.abc import Sequence

import numpy as np

from evidential_seg.engine.planning.fingerprint import Fingerprint

# Of the scan's width. Nearer to the midline than this is on neither side.
_SIDE_MARGIN = 0.03
_LESION_SIZE_RATIO = 2.5
_LESION_CONTRAST = 0.75


def allows_mirroring(prints: Sequence[Fingerprint]) -> bool:
    """True if every class was drawn on both sides of the midline, or the structures are lesions.

    Two classes that always keep their order, such as a left and a right organ, rule it out.
    """
    classes = sorted({index for case in prints for index in case.structures})
    sideways = np.array(
        [
            [case.structures[i].sideways if i in case.structures else np.nan for i in classes]
            for case in prints
        ]
    )
    on_both_sides = (sideways < -_SIDE_MARGIN).any(0) & (sideways > _SIDE_MARGIN).any(0)
    gaps = sideways[:, :, None] - sideways[:, None, :]
    ordered = (gaps > _SIDE_MARGIN).any(0) & ~(gaps <= _SIDE_MARGIN).any(0)
    return bool((on_both_sides.all() or _are_lesions(prints)) and not ordered.any())


def _are_lesions(prints: Sequence[Fingerprint]) -> bool:
    """A few lesions can lie on one side by chance. Unlike a left organ, they have no twin and no set size."""
    complete = [case for case in prints if case.complete]
    if not complete:
        return False
    sizes = [case.volume for case in complete]
    contrast = np.median([case.contrast_with_other_side for case in complete])
    return bool(max(sizes) >= _LESION_SIZE_RATIO * min(sizes) and contrast >= _LESION_CONTRAST)
