"""A folder in the Data module's tree, and the nodes that were made for it."""

import slicer
import vtk

from .geometry import Lattice, Node


class Folder:
    """Unless `is_users`, its nodes are left out of saved scenes: the project holds their data."""

    def __init__(self, name: str, lattice: Lattice, *, is_users: bool = False) -> None:
        self.name = name
        self.lattice = lattice
        self.nodes: list[Node] = []
        self._is_users = is_users
        self._tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        self._item = self._tree.CreateFolderItem(self._tree.GetSceneItemID(), name)
        self._transform: str | None = None

    def add(self, class_name: str, title: str) -> Node:
        node = slicer.mrmlScene.AddNewNodeByClass(class_name, f"{self.name} {title}")
        node.CreateDefaultDisplayNodes()
        node.SetAndObserveTransformNodeID(self._transform)
        self._tree.CreateItem(self._item, node)
        self.own(node.GetDisplayNode())
        return self.own(node)

    def add_segmentation(self, title: str, fill: float, outline: int) -> Node:
        node = self.add("vtkMRMLSegmentationNode", title)
        converter = slicer.vtkSegmentationConverter
        geometry = converter.SerializeImageGeometry(self.lattice.blank_image())
        node.GetSegmentation().SetConversionParameter(
            converter.GetReferenceImageGeometryParameterName(), geometry
        )
        display = node.GetDisplayNode()
        display.SetOpacity2DFill(fill)
        display.SetVisibility2DFill(fill > 0)
        display.SetVisibility2DOutline(outline > 0)
        display.SetSliceIntersectionThickness(outline)
        return node

    def own(self, node: Node) -> Node:
        node.SetSaveWithScene(self._is_users)
        self.nodes.append(node)
        return node

    def follow(self, leader: Node) -> None:
        """Puts the nodes under `leader`'s transform, but for those that the user gave one of their own."""
        earlier, self._transform = self._transform, leader.GetTransformNodeID()
        if earlier != self._transform:
            for node in self.nodes:
                if node.IsA("vtkMRMLTransformableNode") and node.GetTransformNodeID() == earlier:
                    node.SetAndObserveTransformNodeID(self._transform)

    def is_intact(self) -> bool:
        """False once the user has deleted one of its nodes."""
        return all(node.GetScene() for node in self.nodes)

    def remove(self, node: Node) -> None:
        displays = [node.GetNthDisplayNode(n) for n in range(node.GetNumberOfDisplayNodes())]
        self.drop([each for each in (node, *displays, node.GetStorageNode()) if each])

    def remove_all(self) -> None:
        """What the user has put into the folder, such as a clone, stays in the scene."""
        for node in [each for each in self.nodes if each.IsA("vtkMRMLDisplayableNode")]:
            self.remove(node)
        self.drop(self.nodes)
        items = vtk.vtkIdList()
        self._tree.GetItemChildren(self._tree.GetSceneItemID(), items, True)
        if items.IsId(self._item) >= 0:
            self._tree.RemoveItem(self._item, False, False)

    def drop(self, nodes: list[Node]) -> None:
        self.nodes = [each for each in self.nodes if each not in nodes]
        for node in nodes:
            if node.GetScene():
                if item := self._tree.GetItemByDataNode(node):
                    self._tree.RemoveItem(item, False, False)
                slicer.mrmlScene.RemoveNode(node)
