"""The segmentation that the Segment Editor works on, kept in step with the session's canvas."""

from typing import Any

import numpy as np
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.wording import listed
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.canvas import KNOWN_COLOUR, STROKE_COLOUR, STROKE_NAME, Canvas

from . import segments
from .folder import Folder
from .geometry import Node
from .segments import Kind
from .strays import Strays


class Annotation:
    def __init__(self, session: Session, canvas: Canvas, folder: Folder, scan: Node, strays: Strays) -> None:
        self.canvas = canvas
        self._session, self._folder, self._scan, self._strays = session, folder, scan, strays
        self._finished_node = folder.add_segmentation("finished slices", fill=0.12, outline=1)
        self.node = folder.add_segmentation("annotation", fill=0.35, outline=1)
        self.node.SetReferenceImageGeometryParameterFromVolumeNode(scan)
        self._finished: frozenset[tuple[int, int]] = frozenset()
        self._dressed: dict[str, Kind] = {}
        self._read: tuple[Any, ...] = ()
        self._overlaps: dict[tuple[int, int], int] = {}
        self._stray_names: list[str] = []
        self.redraw()
        self.show_finished()
        with session.messages.reporting():
            strays.load_into(self.node)
        self._stray_names = list(self._find_strays().values())
        self._read = segments.fingerprint(self.node, scan)

    @property
    def kinds(self) -> dict[int, Kind]:
        classes = segments.kinds_of(self._session.classes.all)
        stroke = Kind(self.canvas.stroke, STROKE_NAME, STROKE_COLOUR)
        return {kind.value: kind for kind in (*classes, stroke)}

    @property
    def remarks(self) -> list[str]:
        """Where the saved mask differs from what the segments show."""
        kinds = self.kinds
        lines = [
            f"{kinds[winner].name} and {kinds[loser].name} overlap in {count:,} voxels, "
            f"which are saved as {kinds[winner].name}."
            for (winner, loser), count in self._overlaps.items()
        ]
        if lines:
            lines.append("The smaller class keeps an overlap, and any class beats background.")
        if self._stray_names:
            names = listed(self._stray_names)
            lines.append(f"In no class, so not trained on: {names}. Name it as a class, or add one.")
        return lines

    def redraw(self) -> None:
        segments.write(self.node, self.canvas.paint, list(self.kinds.values()), self._folder.lattice)
        self._read, self._overlaps = segments.fingerprint(self.node, self._scan), {}
        self._match_classes()

    def show_finished(self) -> None:
        finished = frozenset() if self.canvas.whole else self.canvas.finished
        if finished != self._finished:
            self._finished = finished
            voxels = self.canvas.finished_voxels() if finished else np.zeros_like(self.canvas.paint, bool)
            kinds = [Kind(1, "finished", KNOWN_COLOUR)]
            segments.write(self._finished_node, voxels.view(np.uint8), kinds, self._folder.lattice)

    def collect(self) -> None:
        """Writes the segments into the canvas, if they were edited."""
        self.follow_names()
        if (now := segments.fingerprint(self.node, self._scan)) == self._read:
            return
        kinds = self.kinds
        values = {key: value for key, value in segments.values_of(self.node).items() if value in kinds}
        flat = segments.flatten(self.node, values, self._folder.lattice, self._scan, self.canvas.stroke)
        np.copyto(self.canvas.paint, flat.labels)
        strays = self._find_strays()
        self._overlaps, self._stray_names = flat.overlaps, list(strays.values())
        with self._session.messages.reporting():
            self._strays.save(self.node, list(strays))
            self._read = now

    def follow_names(self) -> None:
        """A segment that was renamed or recoloured changes its class. Then all follow the classes."""
        classes = self._session.classes
        for key, segment in segments.segments_of(self.node):
            was = self._dressed.pop(key, None)
            if was and was.value in classes.values:
                name, colour = segment.GetName(), segments.colour_of(segment)
                if name != was.name:
                    classes.rename(was.value, name)
                if colour != was.colour:
                    classes.recolour(was.value, colour)
        self._match_classes()

    def mask_of(self, other: Node, fallback: int | None) -> Volume:
        """Another segmentation's classes, by name. A lone segment of another name becomes `fallback`."""
        other.CreateBinaryLabelmapRepresentation()
        by_name = {label.name.casefold(): label.value for label in self._session.classes.all}
        names = {
            key: each.GetName() for key, each in segments.segments_of(other) if not segments.is_empty(each)
        }
        values = {key: by_name[name.casefold()] for key, name in names.items() if name.casefold() in by_name}
        if len(names) == 1 and not values and fallback in by_name.values():
            values = dict.fromkeys(names, fallback or 0)
        if not values:
            raise UserError(
                f"No painted segment of {other.GetName()} has the name of a class.",
                "Rename the segments that you want, or add classes with their names.",
            )
        if left := [name for key, name in names.items() if key not in values]:
            self._session.messages.warn(f"Left out, as no class has that name: {listed(left)}.")
        flat = segments.flatten(other, values, self._folder.lattice, self._scan, self.canvas.stroke)
        return Volume(flat.labels, self.canvas.grid)

    def remove(self) -> None:
        self._folder.remove(self.node)
        self._folder.remove(self._finished_node)

    def _match_classes(self) -> None:
        """Each class has a segment. One without a class joins the class whose name it has."""
        kinds = self.kinds
        by_name = {kind.name.casefold(): kind for kind in reversed(kinds.values())}
        segments.ensure_segments(self.node, list(kinds.values()))
        self._dressed = {}
        for key, segment in list(segments.segments_of(self.node)):
            kind = kinds.get(segments.value_of(segment) or 0)
            if kind is None and (kind := by_name.get(segment.GetName().strip().casefold())):
                self._drop_empty(kind)
            if kind and self.node.GetSegmentation().GetSegment(key):
                segments.dress(segment, kind)
                self._dressed[key] = kind

    def _drop_empty(self, kind: Kind) -> None:
        for key, segment in list(segments.segments_of(self.node)):
            if segments.value_of(segment) == kind.value and segments.is_empty(segment):
                self.node.GetSegmentation().RemoveSegment(key)

    def _find_strays(self) -> dict[str, str]:
        """Names by segment id."""
        kinds = self.kinds
        return {
            key: segment.GetName()
            for key, segment in segments.segments_of(self.node)
            if segments.value_of(segment) not in kinds and not segments.is_empty(segment)
        }
