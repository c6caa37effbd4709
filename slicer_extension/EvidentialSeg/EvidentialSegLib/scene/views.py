"""The slice views: what they show, where they are, and which slice of the file that is."""

from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import slicer
from evidential_seg.specs.errors import UserError

from .geometry import Lattice, Node

_SIDE_BY_SIDE = 7341
"""A layout id that no other extension is known to use."""
_OVERLAY_OPACITY = 0.4
_ASKEW_VOXELS = 0.5


def slice_node(name: str) -> Node | None:
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def under_mouse() -> str | None:
    crosshair = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
    view = crosshair and crosshair.GetCursorPositionXYZ([0.0, 0.0, 0.0])
    return view.GetLayoutName() if view else None


def show_scan(scan: Node | None) -> None:
    slicer.util.setSliceViewerLayers(background=scan)


def show_overlay(overlay: Node | None, view: Node | None) -> None:
    """In one slice view, or else in all."""
    everywhere = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    for layers in [_application().GetSliceLogic(view).GetSliceCompositeNode()] if view else everywhere:
        layers.SetForegroundVolumeID(overlay and overlay.GetID())
        if overlay and not 0 < layers.GetForegroundOpacity() < 1:
            layers.SetForegroundOpacity(_OVERLAY_OPACITY)


def fit() -> None:
    """Also turns the views onto the scan's own planes, so that a brush paints one oblique slice."""
    _application().FitSliceToAll()


def jump(world: Sequence[float] | np.ndarray) -> None:
    """Centres every slice view on a point, and puts the crosshair there."""
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByCentering(*world)
    if crosshair := slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode"):
        crosshair.SetCrosshairRAS(tuple(world))


def slice_in(name: str, lattice: Lattice, scan: Node) -> tuple[int, int]:
    """The file's axis and index of the slice that a view shows."""
    view = slice_node(name)
    if view is None:
        raise UserError(f"There is no {name} view.", "Choose a layout that has it.")
    plane, shape = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS()), np.array(lattice.grid.shape)
    middle = lattice.world((shape - 1) / 2, scan)
    middle -= plane[:3, 2] * (plane[:3, 2] @ (middle - plane[:3, 3]))
    centre = lattice.index(middle, scan)
    normal = np.cross(*(lattice.index(middle + plane[:3, side], scan) - centre for side in (0, 1)))
    axis = int(np.abs(normal).argmax())
    if np.delete(np.abs(normal / normal[axis]) * (shape - 1), axis).sum() > _ASKEW_VOXELS:
        raise UserError(
            f"The {name} view cuts across the scan's slices.",
            "Press 'Rotate to volume plane' in that view's menu.",
        )
    index = int(np.floor(centre[axis] + 0.5))
    if not 0 <= index < shape[axis]:
        raise UserError(f"The {name} view lies outside the scan.", "Scroll it to a slice.")
    return axis, index


class SideBySide:
    """A layout of linked slice views, one for each title. The user's layout comes back afterwards."""

    def __init__(self) -> None:
        self._titles: Sequence[str] = ()
        self._earlier = slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView

    def arrange(self, titles: Sequence[str], scan: Node | None) -> list[Node]:
        """The slice nodes. With no titles, it ends."""
        names = [f"Evidential{title}" for title in titles]
        if titles != self._titles:
            self._titles = titles
            layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
            if titles:
                self._enter(layout, names)
                show_scan(scan)
                _align(names)
            elif layout.GetViewArrangement() == _SIDE_BY_SIDE:
                layout.SetViewArrangement(self._earlier)
        return list(filter(None, map(slice_node, names)))

    def _enter(self, layout: Node, names: list[str]) -> None:
        items = "".join(
            f'<item><view class="vtkMRMLSliceNode" singletontag="{escape(name)}">'
            '<property name="orientation" action="default">Axial</property>'
            f'<property name="viewlabel" action="default">{escape(title)}</property>'
            f'<property name="viewgroup" action="default">{_SIDE_BY_SIDE}</property></view></item>'
            for name, title in zip(names, self._titles, strict=True)
        )
        describe = (
            layout.SetLayoutDescription
            if layout.IsLayoutDescription(_SIDE_BY_SIDE)
            else layout.AddLayoutDescription
        )
        describe(_SIDE_BY_SIDE, f'<layout type="horizontal">{items}</layout>')
        if layout.GetViewArrangement() != _SIDE_BY_SIDE:
            self._earlier = layout.GetViewArrangement()
        layout.SetViewArrangement(_SIDE_BY_SIDE)


def _align(names: list[str]) -> None:
    """Starts the views on the red view's slice, and links them."""
    red = slice_node("Red")
    for view in filter(None, map(slice_node, names)):
        logic = _application().GetSliceLogic(view)
        logic.GetSliceCompositeNode().SetLinkedControl(True)
        logic.GetSliceCompositeNode().SetHotLinkedControl(True)
        if red:
            view.GetSliceToRAS().DeepCopy(red.GetSliceToRAS())
            view.UpdateMatrices()
        offset = view.GetSliceOffset()
        logic.FitSliceToAll()
        view.SetSliceOffset(offset)


def _application() -> Any:
    return slicer.modules.volumes.logic().GetMRMLApplicationLogic()
