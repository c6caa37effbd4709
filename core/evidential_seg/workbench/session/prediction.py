"""What the model says of the open case. Previews from a running model arrive the same way.

`layers` lists what there is, as the model's method declares it. Only those that `want` names are read, and
they stay wanted from case to case. On `changed`, draw exactly the `volumes`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import nibabel as nib
import numpy as np
from psygnal import Signal

from evidential_seg.project.cases import Case
from evidential_seg.project.predictions import MASK, PredictionRecord
from evidential_seg.project.store import Store
from evidential_seg.review.spots import SURE_BELOW, Spot, doubtful_spots
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import UNCERTAINTY, method_spec
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.reading import blaming
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.scans import Scans

CALM = (MASK, UNCERTAINTY)
"""The default view: an outline and one overlay. These two are always read."""
MAP_COLOURS = (
    (0.0, (0.85, 0.2, 1.0, 0.0)),
    (SURE_BELOW, (0.85, 0.2, 1.0, 0.0)),
    (0.55, (0.95, 0.1, 0.8, 0.5)),
    (1.0, (1.0, 0.0, 0.3, 0.75)),
)
"""A map's value from 0 to 1, and its red, green, blue and opacity: transparent where the model is sure."""

_LANE = "prediction"
_LOOK_SECONDS = 0.5
_LEAST_CEILING = 4


@dataclass(frozen=True)
class Layer:
    name: str
    title: str
    description: str
    kind: Literal["mask", "branch", "map"]
    """A mask or a branch holds class values. A map holds bytes: 0 is sure and 255 is unsure."""


def layers_of(method: str) -> tuple[Layer, ...]:
    spec = method_spec(method)
    return (
        Layer(MASK, "Ensemble", "The model's prediction, from all of its branches.", "mask"),
        *(Layer(each.name, each.title, each.description, "branch") for each in spec.branches),
        *(Layer(each.name, each.title, each.description, "map") for each in spec.maps),
    )


def ceiling(name: str, doubt: Volume) -> float:
    """The value, from 0 to 1, that gets the last of `MAP_COLOURS`. Show it in the legend.

    A branch's own uncertainty rarely passes 0.1, so all maps but the default are stretched to fit the case.
    """
    if name == UNCERTAINTY:
        return 1.0
    values = doubt.array.ravel(order="K")
    values = values[values > 0]
    return max(float(np.percentile(values, 95)) if values.size else 0, _LEAST_CEILING) / 255


def read_layer(path: Path, grid: Grid) -> Volume:
    """As stored: scaling a map to lie between 0 and 1 would take four times the memory."""
    with blaming(Source(path=path)):
        stored = nib.load(path).dataobj.get_unscaled()  # type: ignore[attr-defined]
        return Volume(np.reshape(stored, grid.shape, order="F"), grid)


class Prediction(Part):
    changed = Signal()
    spot_chosen = Signal(Spot)
    """Move the views to `spot.index`."""

    def __init__(self, context: Context, scans: Scans) -> None:
        super().__init__(context)
        self._scans = scans
        self.wanted: frozenset[str] = frozenset(CALM)
        self.record: PredictionRecord | None = None
        """Has `estimated_dice`, `preview`, `classes`, `voxels` and `model_id`."""
        self.volumes: dict[str, Volume] = {}
        """By layer name, all from `record`. One that has not changed stays the same object."""
        self.ceilings: dict[str, float] = {}
        """Of each map in `volumes`: see `ceiling`."""
        self.spots: list[Spot] = []
        self.spot_number = 0
        """Of the last one gone to, from 1."""
        scans.closing.connect(self._clear)
        scans.opened.connect(self.refresh)

    @property
    def layers(self) -> tuple[Layer, ...]:
        record = self.record
        return (
            tuple(each for each in layers_of(record.method) if each.name in record.layers) if record else ()
        )

    def want(self, names: Iterable[str]) -> None:
        self.wanted = frozenset((*CALM, *names))
        self.refresh()

    @verb
    def next_spot(self) -> None:
        if not self.spots:
            raise UserError("This case has no doubtful spot.", "Look through it, or open a predicted case.")
        self.spot_number = self.spot_number % len(self.spots) + 1
        self.spot_chosen.emit(self.spots[self.spot_number - 1])

    def poll(self) -> None:
        if self._is_due(_LANE, _LOOK_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        self._context.background.forget(_LANE)
        if scan := self._scans.current:
            known = (
                self._context.project,
                scan.case,
                self.wanted,
                _Loaded(self.record, self.volumes, self.spots, self.ceilings),
            )
            self._run(_LANE, lambda: _load(*known), self._show)

    def _clear(self) -> None:
        self._context.background.forget(_LANE)
        self._show(_Loaded(None, {}, []))

    def _show(self, loaded: "_Loaded") -> None:
        if loaded.record != self.record:
            self.spot_number = 0
        elif loaded.volumes == self.volumes:
            return
        self.record, self.volumes, self.spots = loaded.record, loaded.volumes, loaded.spots
        self.ceilings = loaded.ceilings
        self.changed.emit()


@dataclass(frozen=True)
class _Loaded:
    record: PredictionRecord | None
    volumes: dict[str, Volume]
    spots: list[Spot]
    ceilings: dict[str, float] = field(default_factory=dict)


def _load(store: Store, case: Case, wanted: frozenset[str], shown: _Loaded) -> _Loaded:
    record = store.predictions.get(case)
    if record is None:
        return _Loaded(None, {}, [])
    same = record == shown.record
    try:
        volumes = {
            name: (same and shown.volumes.get(name))
            or read_layer(store.predictions.path(case, record, name), case.grid)
            for name in record.layers
            if name in wanted
        }
    except UserError:
        if store.predictions.get(case) == record:
            raise
        return shown  # It was replaced while it was being read. The next look finds the new one.
    maps = [each.name for each in layers_of(record.method) if each.kind == "map" and each.name in volumes]
    ceilings = {name: (same and shown.ceilings.get(name)) or ceiling(name, volumes[name]) for name in maps}
    spots = shown.spots if same else doubtful_spots(record, volumes[UNCERTAINTY])
    return _Loaded(record, volumes, spots, ceilings)
