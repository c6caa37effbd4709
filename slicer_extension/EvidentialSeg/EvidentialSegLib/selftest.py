"""Drives the module's own panel once round the loop, on generated scans in a temporary folder."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import slicer
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.workbench.synthetic import CLASSES, write_cohort

from .panel.main import Panel
from .scene.segments import values_of

_STEPS = 20
_PATIENCE_SECONDS = 600


def run(panel: Panel, tell: Callable[[str], object]) -> None:
    """The project that was open is saved and closed. The user's other nodes stay."""
    had_torch = "torch" in sys.modules
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        cohort = write_cohort(Path(scratch), labelled=1, unlabelled=2, held_out=0, shape=(28, 24, 16))
        try:
            tell("Opening generated scans")
            panel.session.create(Path(scratch, "project"), cohort.images, classes=CLASSES)
            panel.session.settle()
            tell("Annotating a case")
            _annotate(panel, read_volume(Source(path=next(cohort.labels.iterdir()))).array)
            assert panel.engine.is_ready, "Annotation works. To test training, build the engine first."
            tell("Training for a few steps")
            _train_and_accept(panel)
        finally:
            if panel.session.project and panel.session.project.root.is_relative_to(Path(scratch).resolve()):
                panel.session.project.stop(force=True)
                panel.session.close()
    assert had_torch or "torch" not in sys.modules, "torch was imported into Slicer"
    tell("Test passed")


def _annotate(panel: Panel, truth: np.ndarray) -> None:
    case, annotation, project = panel.stage.case, panel.stage.annotation, panel.session.project
    assert case and annotation and project, panel.message.text
    panel.show_step("annotate")
    assert panel.annotate.editor.widget.segmentationNode() is annotation.node
    for key, value in values_of(annotation.node).items():
        voxels = case.lattice.to_slicer(truth == value).astype(np.uint8)
        slicer.util.updateSegmentBinaryLabelmapFromArray(voxels, annotation.node, key, case.reference)
    panel.annotate.finished["Red"].click()
    assert len(annotation.canvas.finished) == 1, panel.message.text
    panel.session.editor.complete()
    panel.session.settle()
    saved = project.annotations.load(case.scan.case, project.annotations.latest_number(case.scan.case))
    assert np.array_equal(saved.array, truth), "the saved mask is not what was painted"


def _train_and_accept(panel: Panel) -> None:
    session, deadline = panel.session, time.monotonic() + _PATIENCE_SECONDS
    panel.show_step("train")
    session.training.start(steps=_STEPS)
    while session.training.is_live:
        assert time.monotonic() < deadline, "training did not end"
        panel.tick()
        slicer.app.processEvents()
        time.sleep(0.05)
    session.settle()
    panel.show_step("review")
    session.review.open_next()
    session.settle()
    name, case = session.scans.name, panel.stage.case
    assert case and {"mask", "uncertainty", "fusion"} <= case.results.nodes.keys(), panel.message.text
    for shown in (True, False):
        panel.stage.change_look(side_by_side=shown, surface=shown)
        slicer.app.processEvents()
    session.review.accept()
    session.settle()
    assert name in session.cases.with_annotation("complete"), panel.message.text
