"""What the model says of the open case. Previews from a running model arrive the same way.

`layers` lists what there is, as the model's method declares it. Only those that `want` names are read, and
they stay wanted from case to case. On `changed`, draw exactly the `volumes`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from psygnal import Signal

from evidential_seg.project.cases import Case
from evidential_seg.project.label_files import read_layer
from evidential_seg.project.predictions import MASK, PredictionRecord
from evidential_seg.project.store import Store
from evidential_seg.review.spots import Spot, doubtful_spots
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.layers import Layer, ceiling, layers_of
from evidential_seg.workbench.session.scans import Scans

CALM = (MASK, UNCERTAINTY)
"""The default view: an outline and one overlay. These two are always read."""

_LANE = "prediction"
_LOOK_SECONDS = 0.5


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

    @property
    def has_branches(self) -> bool:
        return any(layer.kind == "branch" for layer in self.layers)

    def nearest(self, chosen: str, default: str) -> str:
        """A chosen layer may date from a model of another method."""
        return chosen if not self.record or chosen in self.record.layers else default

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
