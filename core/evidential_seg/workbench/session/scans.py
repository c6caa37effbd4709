"""The open case and its image.

`open(name)` leads to `closing` for the old case, then `opened(scan)`. The annotation and the prediction
follow by their own signals, so the image never waits for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from psygnal import Signal

from evidential_seg.project.cases import Case
from evidential_seg.project.store import Store
from evidential_seg.volumes.reading import read_channels
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.case_list import CaseList
from evidential_seg.workbench.session.context import Context, Part, verb

CT_WINDOWS = {
    "Soft tissue": (-160.0, 240.0),
    "Liver": (-20.0, 160.0),
    "Lung": (-1350.0, 150.0),
    "Bone": (-500.0, 1300.0),
    "Brain": (0.0, 80.0),
}
"""Hounsfield units shown as black and as white."""

_LANE = "scan"
_AIR_BELOW = -500
_SAMPLES_ALONG = 48


@dataclass(frozen=True)
class Channel:
    name: str
    volume: Volume
    """Do not write to it."""
    window: tuple[float, float]
    """The values to show as black and as white."""
    extremes: tuple[float, float]
    """Of a sample of its voxels: the range for a contrast slider."""
    is_ct: bool

    @classmethod
    def of(cls, name: str, volume: Volume) -> Self:
        sample = volume.array[
            tuple(slice(None, None, size // _SAMPLES_ALONG + 1) for size in volume.array.shape)
        ]
        least, low, high, most = np.percentile(sample.astype(np.float32), [0, 0.5, 98.5, 100]).tolist()
        most = most if most > least else least + 1
        is_ct = low < _AIR_BELOW
        window = CT_WINDOWS["Soft tissue"] if is_ct else (low, high) if high > low else (least, most)
        return cls(name, volume, window, (min(least, window[0]), max(most, window[1])), is_ct)


@dataclass(frozen=True, eq=False)
class Scan:
    case: Case
    """Has the `name`, the `grid` and any `notices`."""
    channels: tuple[Channel, ...]


class Scans(Part):
    closing = Signal()
    """The last moment at which the old case is open."""
    opened = Signal(object)
    """The new `Scan`, or None."""

    def __init__(self, context: Context, cases: CaseList) -> None:
        super().__init__(context)
        self._cases = cases
        self._read = lru_cache(maxsize=2)(_read_scan)
        self.current: Scan | None = None
        self.loading: str | None = None
        """The case that is being read. The old one stays open until then, and also if that fails."""
        self.changing = False
        """True during `closing`. `opened` follows at once, so nothing need be drawn in between."""

    @property
    def name(self) -> str | None:
        return self.current.case.name if self.current else None

    @verb
    def open(self, name: str, following: str | None = None) -> None:
        """`following` is the case to read ahead: by default, the next in the project."""
        project = self._context.project
        name = project.cases.get(name).name
        self._context.background.forget(_LANE)
        self.loading, names = name, self._cases.names
        following = following or next(iter(names[names.index(name) + 1 :] if name in names else ()), None)
        self._run(
            _LANE, lambda: self._load(project, name), lambda scan: self._show(scan, following), self._failed
        )

    def step(self, by: int, order: Sequence[str] | None = None) -> None:
        """Next (1) or previous (-1), in the order of the panel's table if that is given."""
        usable = set(self._cases.names)
        names = [name for name in order or self._cases.names if name in usable]
        here = self.loading or self.name
        if names:
            at = names.index(here) + by if here in names else 0
            self.open(names[at % len(names)], following=names[(at + by) % len(names)])

    def close(self) -> None:
        self._context.background.forget(_LANE)
        self._show(None)
        self._read.cache_clear()

    def _load(self, store: Store, name: str) -> Scan:
        if not store.cases.get(name).is_unchanged():
            store.cases.refresh()
        case = store.cases.get(name)
        return self._read(case.model_dump_json(), case.current_fingerprint())

    def _show(self, scan: Scan | None, following: str | None = None) -> None:
        self.loading = None
        if scan is self.current:
            return
        if self.current:
            self.changing = True
            try:
                self.closing.emit()
            finally:
                self.changing = False
        self.current = scan
        self.opened.emit(scan)
        if scan:
            project = self._context.project
            # A project that cannot be written to can still be looked at.
            self._run("focus", lambda: setattr(project, "focus", scan.case.name), failed=lambda error: None)
            if following:
                self._run(_LANE, lambda: self._load(project, following), failed=lambda error: None)

    def _failed(self, error: BaseException) -> None:
        name, self.loading = self.loading, None
        self._context.messages.fail(error, lead=f"{name} cannot be opened.")


def _read_scan(case_json: str, fingerprint: str | None) -> Scan:
    """The arguments are also the key under which the scan is remembered."""
    case = Case.model_validate_json(case_json)
    array, grid, _ = read_channels(list(case.channels.values()))
    channels = (Channel.of(name, Volume(each, grid)) for name, each in zip(case.channels, array, strict=True))
    return Scan(case, tuple(channels))
