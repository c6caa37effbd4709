"""How quickly the napari panel opens and answers: `python -m benchmarks.napari_panel [MEASURE ...]`.

It needs a display, or `xvfb-run`. All scans are generated. Each measure runs in a viewer of its own.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.panel_projects import TABLE_CASES, crowded_project, large_project
from benchmarks.results import measured


class Desk:
    """A viewer, and a pulse that can only beat while the UI thread is free."""

    def __init__(self):
        import napari
        from qtpy.QtCore import Qt, QTimer

        self.viewer = napari.Viewer()
        self.viewer.window.resize(1366, 728)
        self._beats = []
        self._pulse = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._pulse.timeout.connect(lambda: self._beats.append(time.perf_counter()))
        self._pulse.start()
        self.idle(1)

    def open_panel(self, project=None):
        _, self.panel = self.viewer.window.add_plugin_dock_widget("napari-evidential-seg")
        self.session = self.panel.session
        if project:
            self.session.open(project)
            self.until(lambda: self.session.editor.canvas)
            self.idle(2)

    def until(self, condition):
        from qtpy.QtCore import QEventLoop, QTimer

        loop, check = QEventLoop(), QTimer(interval=5)
        check.timeout.connect(lambda: condition() and loop.quit())
        check.start()
        loop.exec()

    def idle(self, seconds):
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def seconds(self, action, done=lambda: True):
        """From the action until its result has been drawn."""
        start = time.perf_counter()
        action()
        self.until(done)
        self.viewer.screenshot(flash=False)
        return round(time.perf_counter() - start, 3)

    def pauses(self, action):
        self._beats = [time.perf_counter()]
        action()
        gaps = 1000 * np.diff([*self._beats, time.perf_counter()])
        return {
            "longest_ms": round(gaps.max()),
            "over_100_ms": int((gaps > 100).sum()),
            "seconds": round(gaps.sum() / 1000, 1),
        }


def opening(work):
    desk = Desk()
    return {"seconds": desk.seconds(desk.open_panel), "torch_imported": "torch" in sys.modules}


def large_case(work):
    desk = Desk()
    desk.open_panel(large_project(work / "large"))
    scans, prediction = desk.session.scans, desk.session.prediction
    times = {"image_read_ahead": [], "image_unforeseen": [], "outline_and_overlay_later_by": []}
    names = desk.session.cases.names

    def change(action, kind):
        before = scans.name
        times[kind].append(desk.seconds(action, lambda: scans.name != before))
        times["outline_and_overlay_later_by"].append(desk.seconds(lambda: None, lambda: prediction.volumes))
        desk.idle(2)

    for _ in range(3):
        change(lambda: scans.open(names[names.index(scans.name) - 2]), "image_unforeseen")
        change(desk.panel.header.following.click, "image_read_ahead")
    every_map = desk.seconds(
        lambda: prediction.want(prediction.record.layers),
        lambda: len(prediction.volumes) == len(prediction.layers),
    )
    return times | {"reading_all_other_layers": every_map}


def training(work):
    """From the click on Train, through previews and predicting, to the end of the job."""
    from evidential_seg import Project
    from evidential_seg.workbench.synthetic import CLASSES, write_cohort

    shutil.rmtree(work / "training", ignore_errors=True)
    cohort = write_cohort(work / "training" / "scans", held_out=0)
    project = Project.create(work / "training" / "project", cohort.images, cohort.labels, classes=CLASSES)
    desk, previews = Desk(), []
    desk.open_panel(project.root)
    desk.panel.show_step("train")
    desk.panel.train.minutes.setValue(1)
    desk.idle(1)
    prediction, start = desk.session.prediction, time.perf_counter()
    prediction.changed.connect(
        lambda: prediction.record.preview and previews.append(round(time.perf_counter() - start))
    )

    def train():
        desk.panel.train.start.click()
        desk.until(lambda: not desk.session.training.is_live)

    return desk.pauses(train) | {"previews_at_seconds": previews, "state": desk.session.training.status.state}


def table(work):
    from qtpy.QtCore import Qt

    project, desk = crowded_project(work / "table"), Desk()
    desk.open_panel()
    view, cases = desk.panel.cases.table, desk.session.cases
    result = {"open_seconds": desk.seconds(lambda: desk.session.open(project), lambda: cases.names)}
    desk.idle(2)

    def milliseconds(action, *arguments):
        start = time.perf_counter()
        action(*arguments)
        view.viewport().repaint()
        return round(1000 * (time.perf_counter() - start), 1)

    result["longest_sort_ms"] = max(
        milliseconds(view.sortByColumn, column, order) for column in range(4) for order in Qt.SortOrder
    )
    result["longest_scroll_ms"] = max(
        milliseconds(view.verticalScrollBar().setValue, row) for row in range(0, TABLE_CASES, 5)
    )
    adviser, quality = desk.session.adviser, desk.session.quality

    def lookup(action, part):
        return desk.pauses(lambda: (action(), desk.until(lambda: part.found), desk.idle(0.1)))

    result["suggestions"] = lookup(desk.panel.cases.suggested.switch[1].click, adviser)
    desk.panel.show_step("quality")
    for page, button in reversed(desk.panel.quality.pages.items()):
        result[page] = lookup(button.click, quality)
    return result | {
        "rescanning": desk.pauses(lambda: (cases.refresh(), desk.idle(3))),
        "rows": view.model().rowCount(),
    }


MEASURES = {each.__name__: each for each in (opening, large_case, training, table)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=", ".join(MEASURES))
    parser.add_argument("--work", type=Path, default=Path("benchmarks/work/napari"))
    parser.add_argument("--here", action="store_true", help="run one measure in this process, and print it")
    options = parser.parse_args()
    if options.here:
        print(json.dumps(MEASURES[options.measures[0]](options.work.resolve())))
        return
    for name in options.measures or MEASURES:
        command = [sys.executable, "-m", __spec__.name, name, "--here", "--work", str(options.work)]
        measured(
            options.work / "results.json",
            name,
            lambda command=command: json.loads(subprocess.check_output(command)),
        )


if __name__ == "__main__":
    main()
