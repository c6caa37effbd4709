"""The embedded Segment Editor, held to the open case's annotation."""

import slicer

from ..scene.segments import values_of
from ..scene.stage import Stage

_SINGLETON = "EvidentialSeg"


class SegmentEditor:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        parameters = slicer.vtkMRMLSegmentEditorNode()
        parameters.SetSingletonTag(_SINGLETON)
        parameters.SetSaveWithScene(False)
        self.widget = slicer.qMRMLSegmentEditorWidget()
        self.widget.setMaximumNumberOfUndoStates(10)
        self.widget.setSegmentationNodeSelectorVisible(False)
        self.widget.setSourceVolumeNodeSelectorVisible(False)
        self.widget.setAutoShowSourceVolumeNode(False)
        self.widget.setMRMLSegmentEditorNode(slicer.mrmlScene.AddNode(parameters))
        self.widget.setMRMLScene(slicer.mrmlScene)
        self._last_value: int | None = None
        stage.changed.connect(self.follow_stage)
        stage.redrawing.connect(self._save_undo_state)

    @property
    def value(self) -> int | None:
        """Of the selected segment's class."""
        annotation = self._stage.annotation
        return values_of(annotation.node).get(self.widget.currentSegmentID()) if annotation else None

    def select(self, value: int | None) -> None:
        values = values_of(self._stage.annotation.node) if self._stage.annotation else {}
        if key := next((key for key in values if values[key] == value), None):
            self.widget.setCurrentSegmentID(key)

    def set_active(self, active: bool) -> None:
        """As the Segment Editor module does when it is entered and left."""
        if active:
            self.widget.updateEffectList()  # Other extensions may have registered theirs since.
            self.widget.installKeyboardShortcuts()
            self.widget.updateWidgetFromMRML()
        else:
            self.widget.setActiveEffect(None)
            self.widget.uninstallKeyboardShortcuts()
            self.widget.removeViewObservations()

    def follow_stage(self) -> None:
        """The selected class lasts from case to case."""
        node = self._stage.annotation.node if self._stage.annotation else None
        if self.widget.segmentationNode() is not node:
            self._cancel_preview()
            self.widget.setSegmentationNode(node)
            self.select(self._last_value)
        if node and self.widget.sourceVolumeNode() is not self._stage.channel:
            self.widget.setSourceVolumeNode(self._stage.channel)
        self._last_value = self.value or self._last_value

    def _cancel_preview(self) -> None:
        """Grow from seeds and its kin would keep their preview, and could apply it to the next case."""
        owner = self.widget.mrmlSegmentEditorNode().GetAttribute("SegmentationResultPreviewOwnerEffect")
        if owner and self.widget.segmentationNode():
            self.widget.effectByName(owner).self().reset()

    def _save_undo_state(self) -> None:
        self.widget.saveStateForUndo()
