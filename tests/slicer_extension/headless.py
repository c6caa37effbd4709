"""What the desktop application does at start-up, done with slicer-core: a scene, logics and slice views."""

from types import SimpleNamespace

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from EvidentialSegLib.scene.geometry import Lattice


class Application:
    def __init__(self):
        self.scene = slicer.vtkMRMLScene()
        self.logic = slicer.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(self.scene)
        self.logic.SetSliceLogics(vtk.vtkCollection())
        self.logic.SetViewLogics(vtk.vtkCollection())
        self.modules = SimpleNamespace()
        self._add_module("Colors", slicer.vtkSlicerColorLogic())
        self._add_module("Volumes", slicer.vtkSlicerVolumesLogic())
        self._add_module("Segmentations", slicer.vtkSlicerSegmentationsModuleLogic())
        self.modules.colors.logic().AddDefaultColorNodes()
        self.scene.GetSubjectHierarchyNode()
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene)
        self.scene.AddNewNodeByClass("vtkMRMLCrosshairNode")
        self.views = {}
        self.layout = slicer.vtkMRMLLayoutLogic()
        self.layout.SetMRMLScene(self.scene)
        self.layout.GetLayoutNode().SetViewArrangement(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        self.layout.GetLayoutNode().AddObserver("ModifiedEvent", lambda *_: self._add_views(), -1)
        self._add_views()

    def _add_module(self, name, logic):
        logic.SetMRMLApplicationLogic(self.logic)
        logic.SetMRMLScene(self.scene)
        self.logic.SetModuleLogic(name, logic)
        setattr(self.modules, name.lower(), SimpleNamespace(logic=lambda: logic))

    def _add_views(self):
        for node in list(self.layout.GetViewNodes()):
            if node.IsA("vtkMRMLSliceNode") and node.GetLayoutName() not in self.views:
                view = self.views[node.GetLayoutName()] = slicer.vtkMRMLSliceLogic()
                view.SetMRMLApplicationLogic(self.logic)
                view.SetMRMLScene(self.scene)
                view.SetSliceNode(node)
                view.ResizeSliceNode(420, 420)
                node.SetMappedInLayout(True)
                self.logic.GetSliceLogics().AddItem(view)

    def node_ids(self):
        return {node.GetID() for node in self.scene.GetNodes() if not node.GetSingletonTag()}

    def render(self, name):
        """(rows, columns, RGB) of a slice view, drawn by Slicer's own displayable managers."""
        view, renderer, window = self.views[name], vtk.vtkRenderer(), vtk.vtkRenderWindow()
        window.SetOffScreenRendering(True)
        window.SetMultiSamples(0)
        window.SetSize(*view.GetSliceNode().GetDimensions()[:2])
        window.AddRenderer(renderer)
        interactor = vtk.vtkGenericRenderWindowInteractor()
        interactor.SetRenderWindow(window)
        mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        mapper.SetColorWindow(255)
        mapper.SetColorLevel(127.5)
        mapper.SetInputConnection(view.GetImageDataConnection())
        actor.SetMapper(mapper)
        renderer.AddViewProp(actor)
        group = slicer.vtkMRMLDisplayableManagerGroup()
        group.SetRenderer(renderer)
        for manager in (
            slicer.vtkMRMLSegmentationsDisplayableManager2D(),
            slicer.vtkMRMLColorLegendDisplayableManager(),
        ):
            manager.SetMRMLApplicationLogic(self.logic)
            group.AddDisplayableManager(manager)
        group.SetMRMLDisplayableNode(view.GetSliceNode())
        view.GetSliceNode().Modified()
        window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(window)
        grab.ReadFrontBufferOff()
        grab.Update()
        pixels = vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        group.SetMRMLDisplayableNode(None)
        return pixels.reshape(*window.GetSize()[::-1], 3)[::-1].copy()

    def load(self, path):
        """With Slicer's own reader."""
        return self.modules.volumes.logic().AddArchetypeVolume(str(path), path.name.split(".")[0], 0)

    def transform(self, *nodes, shift=(0, 0, 0), degrees=0):
        matrix = vtk.vtkTransform()
        matrix.Translate(shift)
        matrix.RotateZ(degrees)
        parent = self.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
        parent.SetMatrixTransformToParent(matrix.GetMatrix())
        for node in nodes:
            node.SetAndObserveTransformNodeID(parent.GetID())
        return parent


class Editor:
    """The logic behind the Segment Editor's effects. It paints as a brush does, given the brush's voxels."""

    def __init__(self, parameters=None):
        self.parameters = parameters or slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentEditorNode")
        self.logic = slicer.vtkSlicerSegmentEditorLogic()
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.logic.SetSegmentEditorNode(self.parameters)
        self.logic.SetMaximumNumberOfUndoStates(10)

    def edit(self, segmentation, scan):
        self.logic.SetSegmentationNode(segmentation)
        self.logic.SetSourceVolumeNode(scan)
        return self

    def paint(self, name, where, grid, overlap=False):
        """`where` is a mask, or an index into one, in the file's order."""
        node, lattice = self.parameters.GetSegmentationNode(), Lattice(grid)
        stroke, image = np.zeros(grid.shape, np.uint8), lattice.blank_image()
        stroke[where] = 1
        image.GetPointData().SetScalars(numpy_to_vtk(lattice.to_slicer(stroke).ravel(), deep=True))
        key = node.GetSegmentation().GetSegmentIdBySegmentName(name)
        assert key, f"no segment is called {name}"
        self.parameters.SetSelectedSegmentID(key)
        mode = self.parameters.OverwriteNone if overlap else self.parameters.OverwriteAllSegments
        self.parameters.SetOverwriteMode(mode)
        self.logic.SaveStateForUndo()
        self.logic.ModifySegmentByLabelmap(node, key, image, self.logic.ModificationModeAdd, False, False)
