"""Stand-ins for what only the desktop application has. Each offers just what the module uses of it.

The Segment Editor's stand-in draws nothing, but drives Slicer's real segment editor logic.
"""

import os
import subprocess
import sys
import unittest
from types import ModuleType, SimpleNamespace

import slicer
from PySide6 import QtCore, QtWidgets

from tests.slicer_extension.headless import Editor
from tests.slicer_extension.pythonqt import WrappedClass, qt


def _stored(kind, name):
    return QtCore.Property(
        kind, lambda self: vars(self).get(name), lambda self, v: vars(self).update({name: v})
    )


class CollapsibleButton(QtWidgets.QGroupBox):
    def _fold(self, collapsed):
        self._collapsed = collapsed
        self.setStyleSheet("CollapsibleButton { border: 0; margin-top: 18px }")
        self.setTitle(f"{'▸' if collapsed else '▾'} {self._text}")
        self.layout().setContentsMargins(*[0 if collapsed else 6] * 4)
        self.layout().itemAt(0).widget().setVisible(not collapsed)

    text = _stored(str, "_text")
    collapsed = QtCore.Property(bool, lambda self: self._collapsed, _fold)


class NodeComboBox(QtWidgets.QPushButton):
    nodeTypes = _stored("QStringList", "_types")
    showChildNodeTypes, noneEnabled = _stored(bool, "_children"), _stored(bool, "_none")
    addEnabled, removeEnabled = _stored(bool, "_add"), _stored(bool, "_remove")

    def setMRMLScene(self, scene):
        self.setCurrentNode(None)

    def setCurrentNode(self, node):
        assert node is None or node.GetClassName() in self._types
        self._node = node
        self.setText(node.GetName() if node else "None")

    def currentNode(self):
        return self._node


class SegmentEditorWidget(QtWidgets.QLabel):
    def __init__(self):
        super().__init__("Slicer's Segment Editor\n(a stand-in here)")
        self.setAlignment(QtCore.Qt.AlignCenter)
        self.setFrameShape(QtWidgets.QFrame.StyledPanel)
        self.setMinimumHeight(240)
        self.has_shortcuts = False

    def _nothing(self, *arguments):
        pass

    setMaximumNumberOfUndoStates = setSegmentationNodeSelectorVisible = setMRMLScene = _nothing
    setSourceVolumeNodeSelectorVisible = setAutoShowSourceVolumeNode = updateEffectList = _nothing
    updateWidgetFromMRML = setActiveEffect = removeViewObservations = _nothing

    def setMRMLSegmentEditorNode(self, node):
        self.brush = Editor(node)

    def mrmlSegmentEditorNode(self):
        return self.brush.parameters

    def installKeyboardShortcuts(self):
        self.has_shortcuts = True

    def uninstallKeyboardShortcuts(self):
        self.has_shortcuts = False

    def segmentationNode(self):
        return self.brush.parameters.GetSegmentationNode()

    def setSegmentationNode(self, node):
        self.brush.logic.SetSegmentationNode(node)
        self.setCurrentSegmentID(node.GetSegmentation().GetNthSegmentID(0) if node else "")

    def sourceVolumeNode(self):
        return self.brush.parameters.GetSourceVolumeNode()

    def setSourceVolumeNode(self, node):
        self.brush.logic.SetSourceVolumeNode(node)

    def currentSegmentID(self):
        return self.brush.parameters.GetSelectedSegmentID() or ""

    def setCurrentSegmentID(self, key):
        self.brush.parameters.SetSelectedSegmentID(key)

    def saveStateForUndo(self):
        self.brush.logic.SaveStateForUndo()


class _Module:
    def __init__(self, parent):
        self.parent = parent


class _ModuleWidget(_Module):
    def setup(self):
        self.layout = self.parent.layout()


class _ModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        print(message)


def _module(name, **members):
    module = ModuleType(name)
    vars(module).update(members)
    return module


class Desktop:
    """Also plays the user in dialogs: `paths` are the next answers, and `agrees` is OK or Cancel."""

    def __init__(self, monkeypatch, folder):
        self.paths, self.questions, self.errors = [], [], []
        self.agrees = True
        self.environment = {}
        self.python = sys.executable
        self.settings = QtCore.QSettings(str(folder / "Slicer.ini"), QtCore.QSettings.IniFormat)
        classes = {
            "ScriptedLoadableModule": _Module,
            "ScriptedLoadableModuleWidget": _ModuleWidget,
            "ScriptedLoadableModuleTest": _ModuleTest,
        }
        ctk = _module("ctk", ctkCollapsibleButton=WrappedClass(CollapsibleButton))
        for module in (qt, ctk, _module("slicer.ScriptedLoadableModule", **classes)):
            monkeypatch.setitem(sys.modules, module.__name__, module)
        dialogs = SimpleNamespace(getExistingDirectory=self._choose, getOpenFileName=self._choose)
        monkeypatch.setitem(vars(qt), "QFileDialog", dialogs)
        monkeypatch.setitem(vars(qt), "QSettings", lambda: self.settings)
        for owner, name, value in (
            (slicer, "app", SimpleNamespace(processEvents=QtWidgets.QApplication.processEvents)),
            (slicer, "qMRMLNodeComboBox", WrappedClass(NodeComboBox)),
            (slicer, "qMRMLSegmentEditorWidget", WrappedClass(SegmentEditorWidget)),
            (slicer.util, "startupEnvironment", lambda: {**os.environ, **self.environment}),
            (slicer.util, "confirmOkCancelDisplay", self._confirm),
            (slicer.util, "errorDisplay", self.errors.append),
            (slicer.util, "pip_install", self._pip_install),
            (slicer.util, "resetThreeDViews", lambda: None),
        ):
            monkeypatch.setattr(owner, name, value, raising=False)

    def _choose(self, parent, title, *options):
        return str(self.paths.pop(0))

    def _confirm(self, text, windowTitle=None):
        self.questions.append(text)
        return self.agrees

    def _pip_install(self, arguments):
        assert self.python != sys.executable, "a test must not install into the environment that runs it"
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install"]
        subprocess.run([*pip, *arguments], check=True, env={**os.environ, **self.environment})
