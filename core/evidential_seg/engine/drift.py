"""Keeping pseudo-labels from growing or shrinking round after round.

A model learns its own labels, so whichever way they lean adds up. So cautious and generous ones take turns.
"""

import numpy as np


class Drift:
    def __init__(self, cautious_at_first: bool) -> None:
        self._cautious_at_first = cautious_at_first
        self._first_sizes: dict[str, int] = {}
        self._directions: dict[str, int] = {}

    def note(self, scan: str, labels: np.ndarray) -> None:
        size = int(np.count_nonzero(labels))
        self._directions[scan] = int(np.sign(size - self._first_sizes.setdefault(scan, size)))

    def calls_for_caution(self, scan: str) -> bool:
        """Each scan has one vote, so that a few whose first labels failed cannot outweigh the rest."""
        growth = sum(self._directions.values()) if scan in self._first_sizes else 0
        return growth > 0 if growth else self._cautious_at_first
