"""Choosing a few cases that stand for many."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

# Below 1, so that a scan that is merely odd does not beat one that resembles several.
_OWN_SHARE = 0.5


@dataclass(frozen=True)
class Pick:
    index: int
    stands_for: int
    """Other candidates that resemble it more than any other picked or known case."""


def pick_varied(
    distances: np.ndarray,
    need: np.ndarray,
    patients: Sequence[int],
    count: int,
    known_patients: Collection[int],
) -> list[Pick]:
    """Greedy facility location: each pick brings the needy candidates nearest to an annotated case.

    `distances` is (candidate, candidate and then known case). `need` and `patients` go by candidate.
    A patient is picked a second time only if no other is left.
    """
    size = len(need)
    among, unpicked = distances[:, :size], np.ones(size, bool)
    to_known = distances[:, size:].min(axis=1, initial=distances.max(initial=0) + 1e-9)
    nearest, used, weights = to_known, set(known_patients), need * (1 - (1 - _OWN_SHARE) * np.eye(size))
    picked: list[int] = []
    for _ in range(min(count, size)):
        gains = need * ((weights * np.maximum(nearest - among, 0)).sum(axis=1) + 1e-9)
        fresh = unpicked & ~np.isin(patients, list(used))
        best = int(np.where(fresh if fresh.any() else unpicked, gains, -1).argmax())
        picked.append(best)
        used.add(patients[best])
        unpicked[best], nearest = False, np.minimum(nearest, among[best])
    closest = np.argmin([*among[picked], to_known], axis=0)[unpicked]
    return [Pick(index, int((closest == place).sum())) for place, index in enumerate(picked)]
