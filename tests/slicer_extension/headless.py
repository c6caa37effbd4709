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
        self.views, self.screens = {}, {}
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
                if self.screens:
                    self.screens[node.GetLayoutName()] = Screen(view, self.logic)

    def node_ids(self):
        return {node.GetID() for node in self.scene.GetNodes() if not node.GetSingletonTag()}

    def start_drawing(self):
        """Before the nodes are added, as in the application: a view draws only legends that it saw added."""
        self.screens = {name: Screen(view, self.logic) for name, view in self.views.items()}

    def render(self, name):
        return self.screens[name].pixels()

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


class Screen:
    """A slice view, drawn by Slicer's own displayable managers."""

    def __init__(self, view, application):
        self.view, renderer, self.window = view, vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*view.GetSliceNode().GetDimensions()[:2])
        self.window.AddRenderer(renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        actor.SetMapper(self.mapper)
        renderer.AddViewProp(actor)
        self.group = slicer.vtkMRMLDisplayableManagerGroup()
        self.group.SetRenderer(renderer)
        for manager in (
            slicer.vtkMRMLSegmentationsDisplayableManager2D(),
            slicer.vtkMRMLColorLegendDisplayableManager(),
        ):
            manager.SetMRMLApplicationLogic(application)
            self.group.AddDisplayableManager(manager)
        self.group.SetMRMLDisplayableNode(view.GetSliceNode())

    def pixels(self):
        """(rows, columns, RGB)"""
        self.mapper.SetInputConnection(self.view.GetImageDataConnection())
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.Update()
        pixels = vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        return pixels.reshape(*self.window.GetSize()[::-1], 3)[::-1].copy()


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
