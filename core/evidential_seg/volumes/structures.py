"""Named structures, and making one label map of them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from evidential_seg.volumes.labels import count_labels

_PLACEHOLDER = re.compile(r"(segment|class|label|structure)[_ -]?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Structure:
    name: str
    value: int
    """The label value that its file proposes."""
    colour: str | None = None


@dataclass(frozen=True)
class Layer:
    """Structures that do not overlap, on the scan's grid."""

    array: np.ndarray
    structures: Mapping[int, Structure]
    """By their value in `array`."""
    notices: tuple[str, ...] = ()


def hex_colour(parts: Sequence[float] | np.ndarray) -> str | None:
    """From red, green and blue between 0 and 255."""
    return (
        "#" + bytes(min(255, max(0, round(float(part)))) for part in parts).hex() if len(parts) == 3 else None
    )


def name_key(name: str) -> str:
    """Equal for "Left lung" and "left_lung"."""
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


class LabelMap:
    """Gathers layers. A name keeps the value that `known` gives it, whatever its file says."""

    def __init__(self, shape: tuple[int, int, int], known: Mapping[int, str], later_wins: bool) -> None:
        self.array = np.zeros(shape, np.uint8, order="F")
        self.names: dict[int, str] = {}
        self.colours: dict[int, str] = {}
        self._known = known
        self._later_wins = later_wins
        self._sizes: dict[int, int] = {}
        self._losses: dict[tuple[int, int], int] = {}

    def add(self, array: np.ndarray, structures: Mapping[int, Structure]) -> None:
        """Voxels whose value is not among `structures` are left out."""
        values = {stored: self._value_of(structure) for stored, structure in structures.items()}
        sizes = count_labels(array)
        for stored, value in values.items():
            self._sizes[value] = self._sizes.get(value, 0) + sizes.get(stored, 0)
        dtype = np.result_type(self.array, np.min_scalar_type(max(values.values(), default=0)))
        self.array = self.array.astype(dtype, copy=False)
        for k in np.flatnonzero(array.any(axis=(0, 1))):
            marked = array[..., k].T != 0
            plane = self.array[..., k].T
            plane[marked] = self._winners(plane[marked], _looked_up(array[..., k].T[marked], values))

    def notices(self) -> Iterable[str]:
        if self._losses:
            losses = sorted(self._losses.items(), key=lambda loss: -loss[1])
            listed = "; ".join(
                f"{self.names[winner]} took {voxels:,} from {self.names[loser]}"
                for (winner, loser), voxels in losses[:5]
            )
            rule = "later" if self._later_wins else "smaller"
            yield (
                f"Structures overlap, and the {rule} one keeps each shared voxel: {listed}"
                f"{'; and more' if len(losses) > 5 else ''}. --overlap and --structures change that."
            )

    def _value_of(self, structure: Structure) -> int:
        table = {**self._known, **self.names}
        value = next(
            (value for value, name in table.items() if name_key(name) == name_key(structure.name)), None
        )
        if value is None:
            value = structure.value
            # A name that a program made up says nothing against the value.
            taken = value in table and not any(map(_PLACEHOLDER.fullmatch, (table[value], structure.name)))
            if taken or value in self.names or value < 1:
                value = next(free for free in count(1) if free not in table)
        renames = value not in table or (_PLACEHOLDER.fullmatch(table[value]) and value not in self.names)
        self.names[value] = structure.name if renames else table[value]
        if structure.colour:
            self.colours.setdefault(value, structure.colour)
        return value

    def _winners(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        winners = np.where(new == 0, old, new)
        shared = (old != 0) & (new != 0) & (old != new)
        for earlier in np.unique(old[shared]).tolist():
            contested = shared & (old == earlier)
            for later, voxels in count_labels(new[contested]).items():
                pair = (later, earlier)
                if not self._later_wins and self._sizes[earlier] < self._sizes[later]:
                    pair = (earlier, later)
                    winners[contested & (new == later)] = earlier
                self._losses[pair] = self._losses.get(pair, 0) + voxels
        return winners


def _looked_up(stored: np.ndarray, values: Mapping[int, int]) -> np.ndarray:
    keys = np.array(sorted({0, *values}))
    places = np.searchsorted(keys, stored).clip(max=len(keys) - 1)
    return np.where(
        keys[places] == stored, np.array([values.get(key, 0) for key in keys.tolist()])[places], 0
    )
