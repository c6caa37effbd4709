import subprocess
import sys
import time

import napari
import nibabel as nib
import numpy as np
from evidential_seg import Project
from qtpy.QtCore import QPoint, Qt
from scipy.spatial.transform import Rotation

SHAPE = (18, 14, 11)
_TILT = Rotation.from_euler("xyz", [15, -10, 12], degrees=True).as_matrix()
_AXES = {
    "oblique": _TILT @ np.diag([1.0, 1.4, 2.0]),
    "left_handed": np.diag([-1.0, 1.4, 2.0]),
    "permuted": np.array([[0, 0, -2.0], [1.0, 0, 0], [0, -1.4, 0]]),
    "sheared": np.array([[1.0, 0.2, 0], [0, 1.4, 0.5], [0, 0, 2.0]]),
}


def test_a_click_on_a_bright_voxel_marks_that_voxel_of_the_file(user, tmp_path):
    """The voxel is found in a screenshot, so no turning of ours is trusted. It is left, front and top."""
    marks = {
        name: write_marked_scan(tmp_path / "scans" / f"{name}.nii.gz", axes) for name, axes in _AXES.items()
    }
    user.drop(tmp_path / "scans")
    for _ in range(3):
        user.session.classes.add()
    for name, mark in marks.items():
        user.open_case(name)
        for plane, (top, left) in enumerate(["AR", "SR", "SA"]):
            user.click(user.panel.header.planes[plane])
            user.choose_class(plane)
            pixel = brightest_pixel(user, plane)
            letters = user.viewer.canvas.overlays
            assert (
                letters["evidential_seg_top_center"].text,
                letters["evidential_seg_middle_left"].text,
            ) == (top, left)
            assert pixel.y() < user.screen.height() / 2
            assert (pixel.x() < user.screen.width() / 2) == (left == "A")
            user.drag(pixel)
            user.click(user.panel.annotate.finish)
            _, mask = user.saved()
            assert np.argwhere(mask > 0).tolist() == [mark] and mask[tuple(mark)] == plane + 1
            finished = sum((np.take(mask, mark[axis], axis) >= 0).all() for axis in range(3))
            assert finished == plane + 1
        case = user.session.scans.current.case
        saved = user.session.project.annotations.path(case, user.saved()[0].number)
        assert np.array_equal(nib.load(saved).affine, nib.load(case.reference.path).affine)


def write_marked_scan(path, axes):
    affine = nib.affines.from_matvec(axes, [5, -20, 9])
    towards = np.sign(np.linalg.solve(axes / np.linalg.norm(axes, axis=0), [-1, 1, 1]))
    mark = [size - 3 if sign > 0 else 2 for size, sign in zip(SHAPE, towards, strict=True)]
    array = np.zeros(SHAPE, np.int16)
    array[tuple(mark)] = 1000
    path.parent.mkdir(exist_ok=True)
    nib.save(nib.Nifti1Image(array, affine), path)
    return mark


def brightest_pixel(user, plane):
    image, annotation = user.viewer.layers[0], user.viewer.layers["Annotation"]
    user.viewer.dims.set_current_step(plane, int(np.argwhere(image.data)[0][plane]))
    image.colormap, annotation.opacity = "red", 0
    red, green, _, _ = np.moveaxis(user.viewer.screenshot(flash=False), -1, 0)
    row, column = np.argwhere((red > 180) & (green < 60)).mean(axis=0) / user.screen.devicePixelRatio()
    return QPoint(round(column), round(row))


def test_the_sliders_shrink_to_a_smaller_case(user, tmp_path):
    (tmp_path / "scans").mkdir()
    for name, size in (("large", 12), ("small", 5)):
        nib.save(nib.Nifti1Image(np.ones((size,) * 3, np.int16), np.eye(4)), tmp_path / f"scans/{name}.nii")
    user.drop(tmp_path / "scans")
    user.open_case("small")
    assert user.viewer.dims.nsteps == (5, 5, 5)


def test_undo_is_saved_and_never_reaches_into_another_case(user, project):
    user.drop(project.root)
    user.open_case("synthetic_03")
    user.choose_class(0)
    user.paint((3, 3, 3))
    user.paint((9, 9, 3))
    user.wait(lambda: user.session.editor.history and (user.saved()[1] == 1).sum() == 2)
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait(lambda: (user.saved()[1] == 1).sum() == 1)

    user.press(Qt.Key.Key_PageDown)
    layer = user.viewer.layers["Annotation"]
    assert (user.session.scans.name, layer.mode) == ("synthetic_04", "paint")
    layer.redo()
    assert not layer.data.any()


def test_polygon_and_bucket_paint_and_an_earlier_revision_comes_back(user, project):
    annotate = user.panel.annotate
    user.drop(project.root)
    user.open_case("synthetic_03")
    user.choose_class(0)
    user.click(annotate.tools["polygon"])
    for corner in ((4, 4, 5), (4, 14, 5), (14, 14, 5), (14, 4, 5)):
        user.paint(corner)
    user.press(Qt.Key.Key_Return)
    user.click(annotate.partial)
    first, square = user.saved()
    assert (square[5:14, 5:14, 5] == 1).all() and (square == 1).sum() <= 11 * 11

    user.choose_class(1)
    user.click(annotate.tools["fill"])
    user.paint((9, 9, 5))
    user.click(annotate.partial)
    assert np.array_equal(user.saved()[1] == 2, square == 1)

    user.click(annotate.more.toggleButton())
    user.wait(lambda: annotate.restore.visibleRegion().boundingRect().height() > 15)
    annotate.revisions.select(first.number)
    user.click(annotate.restore)
    assert np.array_equal(user.saved()[1], square) and user.viewer.layers["Annotation"].data.max() == 1


def test_napari_cannot_make_the_annotation_unsavable(user, project):
    user.drop(project.root)
    user.open_case("synthetic_03")
    layer = user.viewer.layers["Annotation"]
    layer.selected_label, layer.mode = 9, "transform"
    assert (layer.selected_label, layer.mode) == (1, "pan_zoom")

    layer.data = np.full(layer.data.shape, 2)
    user.session.save()
    assert (user.saved()[1] == 2).all()

    user.viewer.layers.clear()
    user.choose_class(2)
    user.paint((5, 6, 7))
    user.click(user.panel.annotate.partial)
    assert np.argwhere(user.saved()[1] == 0).tolist() == [[5, 6, 7]]


_PAINTER = """
import itertools, sys, time
from pathlib import Path
import napari
from qtpy.QtTest import QTest
from tests.napari_evidential_seg.user import User

user = User(napari.Viewer())
user.drop(Path(sys.argv[1]))
user.open_case("synthetic_03")
user.choose_class(0)
for j, i in itertools.product(range(4, 20), range(4, 24)):
    user.paint((i, j, 5))
    print(time.time(), i, j, flush=True)
    QTest.qWait(60)
    time.sleep(0.01)
"""


def test_killing_napari_while_painting_loses_at_most_five_seconds(project, pytestconfig):
    command, strokes = [sys.executable, "-c", _PAINTER, str(project.root)], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=pytestconfig.rootpath) as painter:
        for line in painter.stdout:
            strokes.append([float(word) for word in line.split()])
            if strokes[-1][0] - strokes[0][0] > 6.5:
                break
        killed = time.time()
        painter.kill()
    reopened = Project.open(project.root)
    case = reopened.cases.get("synthetic_03")
    mask = reopened.annotations.load(case, reopened.annotations.latest_number(case)).array
    old = [(int(i), int(j), 5) for when, i, j in strokes if when < killed - 5]
    assert old and all(mask[index] == 1 for index in old)


def test_closing_the_dock_or_the_window_saves_at_once(user, project):
    case = project.cases.get("synthetic_03")

    def paint_and_close(user, index, close):
        user.drop(project.root)
        user.open_case(case.name)
        user.choose_class(0)
        user.paint(index)
        close()
        assert project.annotations.load(case, project.annotations.latest_number(case)).array[index] == 1

    paint_and_close(user, (3, 4, 5), lambda: user.viewer.window.remove_dock_widget(user.panel))
    assert not user.viewer.layers
    other = type(user)(napari.Viewer())
    paint_and_close(other, (9, 4, 5), other.viewer.close)
