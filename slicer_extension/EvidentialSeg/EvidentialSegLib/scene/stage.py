"""Keeps the scene showing the session's open case, and nothing of the case before it."""

from dataclasses import dataclass, replace

import slicer
import vtk
from evidential_seg.project.predictions import MASK
from evidential_seg.review.slices import Slice
from evidential_seg.review.spots import Spot
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.applier import Applied
from evidential_seg.workbench.session.scans import Scan
from psygnal import Signal

from . import views
from .annotation import Annotation
from .folder import Folder
from .geometry import Lattice, Node
from .results import Pane, Results
from .strays import Strays

_VOXELS_AT_ONCE = 20_000_000
"""The layers of a large prediction are drawn one in each poll, so that Slicer answers in between."""


@dataclass(frozen=True)
class Look:
    """What the user has chosen to see. It lasts from case to case."""

    channel: int = 0
    outline: str | None = MASK
    overlay: str | None = UNCERTAINTY
    surface: bool = False
    side_by_side: bool = False


class CaseNodes:
    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.lattice = Lattice(scan.case.grid)
        self.folder = Folder(scan.case.name, self.lattice)
        self.results = Results(self.folder)
        self.channels: list[Node] = []
        for channel in scan.channels:
            node = self.folder.add("vtkMRMLScalarVolumeNode", channel.name)
            node.GetDisplayNode().SetAutoWindowLevel(False)
            node.GetDisplayNode().SetWindowLevelMinMax(*channel.window)
            self.lattice.fill(node, channel.volume.array)
            self.channels.append(node)
        self.reference = self.channels[0]

    def is_intact(self) -> bool:
        """False if a node was deleted, or a channel was moved for good, as by hardening its transform."""
        return self.folder.is_intact() and all(map(self.lattice.holds, self.channels))


class Stage:
    changed = Signal()
    """`case`, `annotation` or `look` differs."""
    redrawing = Signal()
    """The annotation's voxels are about to be replaced: the moment to save an undo state."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.case: CaseNodes | None = None
        self.annotation: Annotation | None = None
        self.look = Look()
        self.is_drawn = True
        self._side_by_side = views.SideBySide()
        session.scans.opened.connect(self._show_case)
        session.editor.loaded.connect(self._show_case)
        session.editor.collecting.connect(self._collect)
        session.editor.redrawn.connect(self._redraw)
        session.editor.changed.connect(self._show_finished)
        session.prediction.changed.connect(self._follow_method)
        session.classes.changed.connect(self._show_prediction)
        session.prediction.spot_chosen.connect(self._go_to)
        session.adviser.slice_chosen.connect(self._go_to_slice)
        session.applier.finished.connect(_show_applied)
        self._scene = slicer.mrmlScene
        self._observers = [
            self._scene.AddObserver(self._scene.StartCloseEvent, self._scene_closing),
            self._scene.AddObserver(self._scene.NodeAboutToBeRemovedEvent, self._node_going),
        ]

    @property
    def channel(self) -> Node | None:
        """The one that is shown."""
        return self.case.channels[self.look.channel % len(self.case.channels)] if self.case else None

    def poll(self) -> None:
        if self.case and not self.case.is_intact():
            self._clear()
            self._show_case()
            self.session.messages.tell("The case's nodes were deleted or moved, so they were made again.")
        if self.case:
            self.case.folder.follow(self.case.reference)
        if not self.is_drawn:
            self._show_prediction()
        if self.annotation:
            self.annotation.follow_names()

    def change_look(self, **choices: object) -> None:
        self.look = replace(self.look, **choices)  # type: ignore[arg-type]
        if self.case and "channel" in choices:
            views.show_scan(self.channel)
        self._show_prediction()
        self.changed.emit()

    def close(self) -> None:
        self._clear()
        self._side_by_side.arrange([], None)
        for observer in self._observers:
            self._scene.RemoveObserver(observer)

    def _follow_method(self) -> None:
        """The prediction may now come from another method, which lacks the chosen layers."""
        look, nearest = self.look, self.session.prediction.nearest
        self.change_look(
            outline=look.outline and nearest(look.outline, MASK),
            overlay=look.overlay and nearest(look.overlay, UNCERTAINTY),
        )

    def _show_case(self) -> None:
        scan, canvas, project = self.session.scans.current, self.session.editor.canvas, self.session.project
        if self.case and self.case.scan is not scan:
            self._clear()
        if scan and not self.case:
            self.case = CaseNodes(scan)
            views.show_scan(self.channel)
            views.fit()
        if self.annotation and self.annotation.canvas is not canvas:
            self._remove_annotation()
        if self.case and canvas and project and not self.annotation:
            strays = Strays(project.root, self.case.folder.name)
            self.annotation = Annotation(self.session, canvas, self.case.folder, self.case.reference, strays)
        self.changed.emit()
        self._show_prediction()

    def _remove_annotation(self) -> None:
        annotation, self.annotation = self.annotation, None
        self.changed.emit()  # The Segment Editor lets go of the node first.
        if annotation:
            annotation.remove()

    def _clear(self) -> None:
        case, self.case = self.case, None
        self._remove_annotation()
        if case:
            case.folder.remove_all()

    def _collect(self) -> None:
        if self.case and self.annotation and self.case.is_intact():
            self.case.folder.follow(self.case.reference)
            self.annotation.collect()

    def _redraw(self) -> None:
        if self.annotation:
            self.redrawing.emit()
            self.annotation.redraw()

    def _show_finished(self) -> None:
        if self.annotation:
            self.annotation.show_finished()

    def _show_prediction(self) -> None:
        if self.case is None or not self.case.is_intact():
            return
        prediction, panes = self.session.prediction, self._panes()
        masks = {layer.name for layer in prediction.layers if layer.kind != "map"}
        wanted = masks | {pane.overlay for pane in panes if pane.overlay}
        if not wanted <= prediction.wanted:
            prediction.want(wanted)
        loaded = [layer for layer in prediction.layers if layer.name in prediction.volumes]
        known = prediction.record.voxels if prediction.record else ()
        classes = [label for label in self.session.classes.all if label.value in known]
        loaded.sort(key=lambda layer: not any(layer.name in (pane.outline, pane.overlay) for pane in panes))
        volumes = {layer: prediction.volumes[layer.name] for layer in loaded}
        self.is_drawn = self.case.results.draw(volumes, classes, _VOXELS_AT_ONCE)
        self.case.results.show(panes, self.look.surface)

    def _panes(self) -> list[Pane]:
        """Side by side, each branch has its own uncertainty. The layout stays while the next case loads."""
        look, layers = self.look, self.session.prediction.layers
        branches = [layer for layer in layers if layer.kind == "branch" and look.side_by_side]
        if layers or not look.side_by_side:
            shown = self._side_by_side.arrange([layer.title for layer in branches], self.channel)
            panes = [
                Pane(layer.name, look.overlay and layer.doubt, view)
                for layer, view in zip(branches, shown, strict=False)
            ]
            return panes or [Pane(look.outline, look.overlay)]
        return []

    def _go_to(self, spot: Spot) -> None:
        if self.case:
            views.jump(self.case.lattice.world(spot.index, self.case.reference))

    def _go_to_slice(self, chosen: Slice) -> None:
        """The view that lies along it shows the slice, and the others cross its middle."""
        if self.case:
            index = [size // 2 for size in self.case.lattice.grid.shape]
            index[chosen.axis] = chosen.index
            views.jump(self.case.lattice.world(index, self.case.reference))

    def _scene_closing(self, scene: Node, event: str) -> None:
        self.session.scans.close()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _node_going(self, scene: Node, event: str, node: Node) -> None:
        if self.case and node in self.case.folder.nodes:
            self._collect()


def _show_applied(applied: Applied) -> None:
    """These nodes are the user's to keep or save, since no project holds them."""
    grid = next(iter(applied.volumes.values())).grid
    results = Results(Folder(f"{applied.name} predicted", Lattice(grid), is_users=True))
    kept = {
        layer: each
        for layer, each in applied.volumes.items()
        if layer.kind != "map" or layer.name == UNCERTAINTY
    }
    results.draw(kept, applied.classes)
    results.show([Pane(MASK, UNCERTAINTY)])
