"""Someone at the panel, with a mouse and a keyboard."""

import time

import numpy as np
from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDropEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from napari_evidential_seg.opening import show_panel

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, viewer):
        viewer.window.resize(1366, 728)
        self.viewer, self.panel = viewer, show_panel(viewer)
        self.session, self.screen = self.panel.session, viewer.window._qt_viewer.canvas.native

    @property
    def message(self):
        return self.panel.footer.message.toPlainText()

    def wait(self, condition=lambda: True, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"it never happened; the panel says {self.message!r}"
            QApplication.processEvents()
            time.sleep(0.01)
        self.session.settle()
        QTest.qWait(40)
        QApplication.processEvents()

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        self.panel.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        self.wait()

    def click(self, button, step=None):
        if step:
            self.panel.show_step(step)
        self.wait()
        assert button.isVisible() and button.isEnabled(), button.text()
        QTest.mouseClick(button, LEFT)
        self.wait()

    def click_row(self, view, row):
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(row, 0)).center())
        self.wait()

    def press(self, key, modifier=PLAIN):
        QTest.keyClick(self.screen, key, modifier)
        self.wait()

    def open_case(self, name):
        self.panel.show_step("cases")
        self.click_row(self.panel.cases.table, self.panel.cases.table.order().index(name))
        assert self.session.scans.name == name

    def choose_class(self, row, brush=1):
        self.panel.show_step("annotate")
        self.click_row(self.panel.annotate.classes, row)
        self.viewer.layers["Annotation"].brush_size = brush

    def pixel_of(self, index):
        """Goes to the slice of a voxel of the file, and says where on the screen it is."""
        planes, shown = self.panel.stage.planes, list(self.viewer.dims.displayed)
        point = np.array(planes.go_to(planes.turn.orientation.apply_index(index)))[shown]
        camera, middle = self.viewer.scene.camera, np.array([self.screen.height(), self.screen.width()]) / 2
        row, column = middle + (point - camera.center[-2:]) * camera.zoom
        return QPoint(round(column), round(row))

    def drag(self, *pixels):
        QTest.mouseMove(self.screen, pixels[0])
        QTest.mousePress(self.screen, LEFT, pos=pixels[0])
        for pixel in pixels[1:]:
            QTest.qWait(20)  # napari drops moves that come too quickly.
            QTest.mouseMove(self.screen, pixel)
        QTest.qWait(20)
        QTest.mouseRelease(self.screen, LEFT, pos=pixels[-1])

    def paint(self, *indices):
        self.drag(*map(self.pixel_of, indices))

    def saved(self, name=None):
        """The latest revision, and its voxels as another library reads them."""
        import nibabel as nib

        project = self.session.project
        case = project.cases.get(name or self.session.scans.name)
        revision = project.annotations.latest(case)
        return revision, np.asarray(nib.load(project.annotations.path(case, revision.number)).dataobj)
