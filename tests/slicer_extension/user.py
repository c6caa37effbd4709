"""Someone who works the module's panel by its buttons."""

import time

import numpy as np
from PySide6 import QtCore, QtTest, QtWidgets

from EvidentialSegLib.scene import segments


class User:
    def __init__(self, module, desktop):
        self.module, self.desktop = module, desktop
        self.window = module.parent.native
        self.messages = []
        if module.gate.panel:
            self.panel = module.gate.panel
            self.session, self.stage = self.panel.session, self.panel.stage
            self.session.messages.posted.connect(lambda message: self.messages.append(message))

    @property
    def node(self):
        return self.stage.annotation.node

    @property
    def errors(self):
        return [f"{each.text} {each.remedy}" for each in self.messages if each.level == "error"]

    def press(self, text, *paths):
        """Opens the button's tab and section first. `paths` answer its dialogs."""
        found = [each for each in self.window.findChildren(QtWidgets.QAbstractButton) if each.text() == text]
        for button in found:
            self._reveal(button)
            if button.isVisible():
                break
        assert found and button.isVisible() and button.isEnabled(), f"{text} cannot be pressed"
        self.desktop.paths += paths
        button.click()
        assert not self.desktop.paths
        self.rest()

    def key(self, sequence):
        self.window.activateWindow()
        QtTest.QTest.qWaitForWindowActive(self.window)
        QtTest.QTest.keySequence(self.window, sequence)
        self.rest()

    def open_case(self, name):
        table = self.panel.cases.table.native
        self.click_row(table, *table.findItems(name, QtCore.Qt.MatchExactly))

    def click_row(self, view, item):
        self._reveal(view)
        QtTest.QTest.mouseClick(view.viewport(), QtCore.Qt.LeftButton, pos=view.visualItemRect(item).center())
        self.rest()

    def choose(self, choice, title):
        choice.widget.setCurrentIndex(choice.widget.findText(title))
        assert choice.widget.currentText == title
        self.rest()

    def add_class(self, name):
        self.panel.annotate.class_name.setText(name)
        self.press("Add class")

    def paint(self, name, where, overlap=False):
        self.panel.show_step("annotate")
        self.panel.annotate.editor.widget.brush.paint(name, where, self.stage.case.lattice.grid, overlap)

    def shown(self, node):
        """A segmentation's label values, in the file's order."""
        case = self.stage.case
        return segments.flatten(node, segments.values_of(node), case.lattice, case.reference, 255).labels

    def saved(self, name=None):
        """The last revision on disk, once autosave has caught up."""
        self.session.editor.flush()
        self.rest()
        project = self.session.project
        case = project.cases.get(name or self.session.scans.name)
        return np.array(project.annotations.load(case, project.annotations.latest_number(case)).array)

    def rest(self):
        if self.module.gate.panel and hasattr(self, "panel"):
            self.session.settle()
            self.panel.tick()
            self.session.settle()
        QtWidgets.QApplication.processEvents()

    def wait(self, condition, seconds=90):
        """Only the panel's own timer moves things on meanwhile."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"it never happened: {self.messages}"
            QtWidgets.QApplication.processEvents()
            time.sleep(0.02)

    def _reveal(self, widget):
        while parent := widget.parentWidget():
            if isinstance(parent, QtWidgets.QStackedWidget):
                parent.parentWidget().setCurrentWidget(widget)
            if parent.property("collapsed"):
                parent.setProperty("collapsed", False)
            widget = parent
        QtWidgets.QApplication.processEvents()
