"""How quickly the Slicer module changes case, on slicer-core: python -m benchmarks.slicer_scene FOLDER

It times the scene's nodes. Drawing and the panel's widgets need the desktop application, and are left out.
"""

import sys
import time
from functools import partial
from pathlib import Path

import slicer
from evidential_seg.workbench.session import Session

from benchmarks.panel_projects import crowded_project, large_project
from benchmarks.results import measured

sys.path.append(str(Path(__file__).parents[1] / "slicer_extension" / "EvidentialSeg"))


def time_changes(project: Path) -> dict[str, list[float]]:
    from EvidentialSegLib.scene.stage import Stage
    from tests.slicer_extension.headless import Application

    application, session = Application(), Session()
    slicer.mrmlScene, slicer.modules = application.scene, application.modules
    stage, pauses = Stage(session), []

    def seconds(action, done) -> float:
        start = time.perf_counter()
        action()
        while not done():
            before = time.perf_counter()
            session.poll(0.02)
            stage.poll()
            pauses.append(time.perf_counter() - before)
        return round(time.perf_counter() - start, 2)

    times = {"opening": [seconds(partial(session.open, project), lambda: session.cases.names)]}
    times |= {"image": [], "annotation and prediction later by": []}
    for name in session.cases.names[5:0:-2]:
        shown = partial(lambda name: stage.case and stage.case.scan.case.name == name, name)
        times["image"].append(seconds(partial(session.scans.open, name), shown))
        complete = seconds(
            lambda: None, lambda: stage.annotation and session.prediction.volumes and stage.is_drawn
        )
        times["annotation and prediction later by"].append(complete)
    session.close()
    return times | {"longest pause": [round(max(pauses), 2)]}


if __name__ == "__main__":
    work = Path(sys.argv[1]).resolve()
    for kind, make in {"large": large_project, "table": crowded_project}.items():
        measured(work / "results.json", f"Slicer, {kind}", partial(time_changes, make(work / kind)))
