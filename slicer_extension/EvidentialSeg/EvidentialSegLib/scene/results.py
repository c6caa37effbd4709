"""A prediction as nodes: a segmentation for the ensemble and for each branch, and a volume for each map."""

from collections.abc import Mapping, Sequence

import numpy as np
import slicer
from evidential_seg.project.predictions import MASK
from evidential_seg.review.spots import SURE_BELOW
from evidential_seg.specs.classes import LabelClass
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.prediction import MAP_COLOURS, Layer

from . import segments
from .folder import Folder
from .geometry import Node

_PERCENT = np.rint(np.linspace(0, 100, 256)).astype(np.uint8)
"""A stored byte as the number that the legend and the Data Probe show."""


class Results:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.nodes: dict[str, Node] = {}
        """By layer name."""
        self._drawn: dict[Layer, Volume] = {}
        self._classes: Sequence[LabelClass] = ()
        self._colours: Node | None = None

    def draw(self, volumes: Mapping[Layer, Volume], classes: Sequence[LabelClass]) -> None:
        """A node that is already there gets the new voxels, and keeps how the user has set it to show."""
        for layer in [each for each in self._drawn if each not in volumes]:
            self._folder.remove(self.nodes.pop(layer.name))
        for layer, volume in volumes.items():
            if layer.name not in self.nodes:
                self.nodes[layer.name] = (
                    self._add_map(layer) if layer.kind == "map" else self._add_mask(layer)
                )
            node, is_new = self.nodes[layer.name], self._drawn.get(layer) is not volume
            if layer.kind == "map" and is_new:
                self._folder.lattice.fill(node, _PERCENT[volume.array])
            elif layer.kind != "map" and (is_new or classes != self._classes):
                kinds = {kind.value: kind for kind in segments.kinds_of(classes)}
                segments.write(node, volume.array, list(kinds.values()), self._folder.lattice)
                for key, value in segments.values_of(node).items():
                    segments.dress(node.GetSegmentation().GetSegment(key), kinds[value])
        self._drawn, self._classes = dict(volumes), classes

    def show_outlines(self, views: Mapping[str, str | None], surface: bool) -> None:
        """Shows these masks, each in one view's node id or (None) in all, and hides the others."""
        for layer in (each for each in self._drawn if each.kind != "map"):
            node = self.nodes[layer.name]
            display = node.GetDisplayNode()
            display.SetVisibility(layer.name in views)
            display.RemoveAllViewNodeIDs()
            if view := views.get(layer.name):
                display.AddViewNodeID(view)
            if surface and layer.name in views:
                node.CreateClosedSurfaceRepresentation()
            else:
                node.RemoveClosedSurfaceRepresentation()

    def _add_mask(self, layer: Layer) -> Node:
        node = self._folder.add_segmentation(layer.title.lower(), fill=0, outline=2)
        node.SetDescription(layer.description)
        node.GetDisplayNode().SetVisibility(layer.name == MASK)
        return node

    def _add_map(self, layer: Layer) -> Node:
        node = self._folder.add("vtkMRMLScalarVolumeNode", layer.title.lower())
        node.SetDescription(layer.description)
        self._colours = self._colours or self._folder.own(_colour_table())
        display = node.GetDisplayNode()
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(0, 100)
        display.SetAndObserveColorNodeID(self._colours.GetID())
        legend = self._folder.own(slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(display))
        legend.SetTitleText(f"{layer.title} %".replace(" ", "\n", layer.title.count(" ")))
        legend.SetLabelFormat("%.0f")
        legend.SetNumberOfLabels(6)
        legend.SetSize(0.14, 0.45)
        return node


def _colour_table() -> Node:
    """A slice view draws a colour whole or not at all, so opacity is all or nothing here."""
    table = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", "Evidential Seg doubt")
    table.SetTypeToUser()
    table.SetNumberOfColors(256)
    stops, *colours = np.array([(stop, *colour) for stop, colour in MAP_COLOURS]).T
    for byte, value in enumerate(np.linspace(0, 1, 256)):
        red, green, blue = (np.interp(value, stops, part) for part in colours[:3])
        table.SetColor(byte, f"{value:.2f}", red, green, blue, float(value > SURE_BELOW))
    return table
