"""Twice round the loop, through the widgets, with the real engine in its own process."""

import csv

import nibabel as nib
import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QLineEdit


def test_from_a_folder_of_scans_to_exported_masks(user, cohort, tmp_path):
    panel, session = user.panel, user.session
    assert "folder of scans" in panel.advice.text()
    user.drop(cohort.images)
    assert len(panel.cases.table.order()) == 4
    assert "Add a class" in panel.advice.text()
    for name in ("bean", "pearl"):
        user.click(panel.annotate.add_class, "annotate")
        field = panel.annotate.classes.findChildren(QLineEdit)[-1]
        QTest.keyClicks(field, name)
        QTest.keyClick(field, Qt.Key.Key_Enter)
        user.wait()
    assert [label.name for label in session.project.classes.all()] == ["bean", "pearl"]

    truth = np.asarray(nib.load(cohort.labels / "synthetic_01.nii.gz").dataobj)
    trace(user, truth, slices=(7, 9))
    revision, mask = user.saved()
    assert revision.status == "partial"
    assert np.array_equal(mask[..., [7, 9]], outlined(truth)[..., [7, 9]])
    assert (mask[..., 3] == -1).all()
    user.click(panel.annotate.fill)
    user.click(panel.annotate.partial)
    assert (user.saved()[1][..., 8] == 1).sum() > 10

    first = train(user, steps=120)
    assert panel.step == "review"
    assert set(panel.train.curves.curves) >= {"conservative", "progressive"}
    inspect_layers(user)

    user.click(panel.review.worst)
    corrected, predicted = session.scans.name, session.prediction.volumes["mask"].array
    assert predicted.any()
    user.click(panel.review.correct)
    assert panel.step == "annotate"
    user.choose_class(1)
    user.paint((2, 3, 4))
    user.click(panel.annotate.complete)
    revision, mask = user.saved()
    assert (revision.status, revision.origin.kind, revision.origin.model_id) == (
        "complete",
        "corrected",
        first,
    )
    assert np.argwhere(mask != predicted).tolist() == [[2, 3, 4]]

    user.open_case(next(name for name in session.review.queue if name != "synthetic_01"))
    accepted = session.scans.name
    user.press(Qt.Key.Key_A, Qt.KeyboardModifier.ShiftModifier)
    assert session.scans.name != accepted

    second = train(user, steps=20)
    assert second != first == session.training.model.parent_id
    assert session.training.model.labelled_cases == 3
    assert np.array_equal(user.saved(corrected)[1], mask)

    panel.export.out.line.setText(str(tmp_path / "out"))
    user.click(panel.export.export, "export")
    states = {
        row["case"]: row["state"]
        for row in csv.DictReader((tmp_path / "out/cases.csv").read_text().splitlines())
    }
    assert (states[corrected], states[accepted], states["synthetic_01"]) == (
        "corrected",
        "accepted",
        "partly annotated",
    )
    assert np.array_equal(nib.load(tmp_path / "out" / f"{corrected}.nii.gz").dataobj, mask)


def runs(truth, value, k):
    for j in np.flatnonzero((truth[..., k] == value).any(axis=0)):
        along = np.flatnonzero(truth[:, j, k] == value)
        yield along[0], along[-1], j


def outlined(truth):
    """What `trace` paints: each row of a class from its first voxel to its last."""
    painted = np.zeros_like(truth)
    for value in (1, 2):
        for k in range(truth.shape[2]):
            for start, end, j in runs(truth, value, k):
                painted[start : end + 1, j, k] = value
    return painted


def trace(user, truth, slices):
    for k in slices:
        for value in (1, 2):
            user.choose_class(value - 1)
            for start, end, j in runs(truth, value, k):
                user.paint((start, j, k), (end, j, k))
        user.click(user.panel.annotate.finish)


def train(user, steps):
    session = user.session
    user.panel.train.steps.setValue(steps)
    user.click(user.panel.train.start, "train")
    assert not user.panel.train.start.isEnabled()
    user.wait(lambda: not session.training.is_live)
    assert session.training.status.state == "finished", user.message
    user.wait(
        lambda: session.prediction.record and session.prediction.record.model_id == session.training.model.id
    )
    return session.training.model.id


def inspect_layers(user):
    """Each layer of the method comes up by its key, and shows what the engine wrote."""
    session, stage = user.session, user.panel.stage
    case, seen = session.scans.current.case, set()
    for key, slot, count in ((Qt.Key.Key_T, "outline", 4), (Qt.Key.Key_U, "overlay", 7)):
        for _ in range(count):
            user.press(key)
            if name := getattr(stage.choice, slot):
                written = stage.planes.turn.show(session.project.predictions.load(case, name).array)
                assert np.allclose(stage.pool.layers[slot].data, written, atol=1e-6)
                seen.add(name)
    assert seen == set(session.prediction.record.layers)

    usual = [(layer.name, layer.visible) for layer in user.viewer.layers]
    user.press(Qt.Key.Key_S)
    assert user.viewer.canvas.grid.actual_shape(user.viewer.layers) == (2, 2)
    user.press(Qt.Key.Key_S)
    assert [(layer.name, layer.visible) for layer in user.viewer.layers] == usual

    user.press(Qt.Key.Key_G)
    assert stage.planes.file_slice == (2, session.prediction.spots[0].index[2])
