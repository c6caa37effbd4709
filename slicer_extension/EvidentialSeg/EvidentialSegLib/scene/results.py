"""A prediction as nodes: a segmentation for the ensemble and for each branch, and a volume for each map."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import slicer
from evidential_seg.specs.classes import LabelClass
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.layers import Layer, Scale, ceiling

from . import segments, views
from .folder import Folder
from .geometry import Node

_LEGEND_POINTS = 12
_SURE = (0.4, 0.4, 0.4, 0.0)
"""Transparent on the scan, and grey in the legend."""


@dataclass(frozen=True)
class Pane:
    """The names of the layers that one slice view shows, or all views if `view` is None."""

    outline: str | None
    overlay: str | None
    view: Node | None = None


class Results:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.nodes: dict[str, Node] = {}
        """By layer name."""
        self._drawn: dict[Layer, tuple[Volume, tuple[LabelClass, ...]]] = {}
        self._ceilings: dict[str, float] = {}
        self._colours: dict[Scale, Node] = {}
        self._shown: object = None

    def draw(
        self, volumes: Mapping[Layer, Volume], classes: Sequence[LabelClass], voxels: float = math.inf
    ) -> bool:
        """A node that is already there gets the new voxels. False if it stopped after that many `voxels`."""
        for layer in [each for each in self._drawn if each not in volumes]:
            self._folder.remove(self.nodes.pop(layer.name))
            del self._drawn[layer]
        for layer, volume in volumes.items():
            wanted = volume, () if layer.kind == "map" else tuple(classes)
            if self._drawn.get(layer) == wanted:
                continue
            if voxels <= 0:
                return False
            self._draw_map(layer, volume) if layer.kind == "map" else self._draw_mask(layer, volume, classes)
            self._drawn[layer], voxels = wanted, voxels - volume.array.size
        return True

    def show(self, panes: Sequence[Pane], surface: bool = False) -> None:
        """The panes' maps share one scale. A fresh preview undoes nothing that the user has set by hand."""
        maps = [pane.overlay for pane in panes if pane.overlay in self.nodes]
        for name in maps:
            self.nodes[name].GetDisplayNode().SetWindowLevelMinMax(0, max(self._ceilings[n] for n in maps))
        if (wish := (panes, surface, dict(self.nodes))) == self._shown:
            return
        self._shown = wish
        for pane in panes:
            views.show_overlay(self.nodes.get(pane.overlay or ""), pane.view)
        for layer in self._drawn:
            if layer.kind == "map":
                self._show_legend(layer, layer.name in maps)
            else:
                _show_outline(self.nodes[layer.name], [p for p in panes if p.outline == layer.name], surface)

    def _draw_mask(self, layer: Layer, volume: Volume, classes: Sequence[LabelClass]) -> None:
        if layer.name not in self.nodes:
            self.nodes[layer.name] = self._folder.add_segmentation(layer.title.lower(), fill=0, outline=2)
        node, kinds = self.nodes[layer.name], {kind.value: kind for kind in segments.kinds_of(classes)}
        segments.write(node, volume.array, list(kinds.values()), self._folder.lattice)
        for key, value in segments.values_of(node).items():
            segments.dress(node.GetSegmentation().GetSegment(key), kinds[value])

    def _draw_map(self, layer: Layer, volume: Volume) -> None:
        """From 0 to 1, so that the legend and the Data Probe give the numbers of the exported maps."""
        if layer.name not in self.nodes:
            node = self.nodes[layer.name] = self._folder.add("vtkMRMLScalarVolumeNode", layer.title.lower())
            if layer.scale not in self._colours:
                self._colours[layer.scale] = self._folder.own(_colour_table(layer.scale))
            node.GetDisplayNode().SetAutoWindowLevel(False)
            node.GetDisplayNode().SetAndObserveColorNodeID(self._colours[layer.scale].GetID())
        node = self.nodes[layer.name]
        self._folder.lattice.fill(node, np.broadcast_to(np.float32(0), volume.grid.shape))
        voxels = self._folder.lattice.to_slicer(volume.array)
        np.multiply(voxels, np.float32(1 / 255), out=slicer.util.arrayFromVolume(node))
        slicer.util.arrayFromVolumeModified(node)
        self._ceilings[layer.name] = ceiling(layer.name, volume)

    def _show_legend(self, layer: Layer, shown: bool) -> None:
        """Made anew, since a view notices only the legends that are added while it exists."""
        colours, node = slicer.modules.colors.logic(), self.nodes[layer.name]
        if earlier := colours.GetColorLegendDisplayNode(node):
            self._folder.drop([earlier])
        if shown:
            legend = self._folder.own(colours.AddDefaultColorLegendDisplayNode(node))
            legend.SetTitleText(layer.title.replace(" ", "\n"))
            legend.SetLabelFormat("%.2g")
            legend.SetNumberOfLabels(6)
            legend.SetSize(0.12, 0.4)
            legend.SetPosition(0.97, 0.05)
            for text in (legend.GetTitleTextProperty(), legend.GetLabelTextProperty()):
                text.SetFontFamilyToArial()
                text.SetFontSize(_LEGEND_POINTS)


def _show_outline(node: Node, panes: Sequence[Pane], surface: bool) -> None:
    display = node.GetDisplayNode()
    display.SetVisibility(bool(panes))
    display.RemoveAllViewNodeIDs()
    for view in (pane.view for pane in panes if pane.view):
        display.AddViewNodeID(view.GetID())
    if surface and panes:
        node.CreateClosedSurfaceRepresentation()
    else:
        node.RemoveClosedSurfaceRepresentation()


def _colour_table(scale: Scale) -> Node:
    """A slice view draws a colour whole or not at all, so opacity is all or nothing here."""
    table = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", f"Evidential Seg {scale.name}")
    table.SetTypeToUser()
    table.SetNumberOfColors(256)
    stops, *colours = np.array([(stop, *colour) for stop, colour in scale.colours]).T
    for byte, value in enumerate(np.linspace(0, 1, 256)):
        *colour, opacity = (np.interp(value, stops, part) for part in colours)
        table.SetColor(byte, f"{value:.2f}", *((*colour, 1.0) if opacity else _SURE))
    return table
