"""Writes the stored project beside this file: python -m tests.version_1.generate

Once format 1 is released, never run it again: the files stand for what users have on their disks.
"""

import shutil
import tempfile
from pathlib import Path

from evidential_seg.project.annotations import Origin

from benchmarks import tiny

STORED = Path(__file__).with_name("stored")
LEFT_OUT = shutil.ignore_patterns("cache", ".*", "process.json", "heartbeat", "output.txt")


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        project = tiny.create(folder / "kept", unlabelled=1)
        tiny.start_run(project, tiny.narrow_plan(folder / "planning"), steps=400).wait()
        case = project.cases.get("synthetic_03")
        origin = Origin(kind="corrected", model_id=project.predictions.get(case).model_id)
        project.annotations.save(case, project.predictions.load(case), "draft", based_on=0, origin=origin)
        project.focus = case.name
        for other in project.cases.all()[:2]:
            project.predictions.remove(other)
        shutil.rmtree(STORED, ignore_errors=True)
        shutil.copytree(folder / "kept", STORED, ignore=LEFT_OUT)
        catalogue = STORED / "project" / "cases.json"
        catalogue.write_text(catalogue.read_text().replace(str(folder / "kept"), "/study"))


if __name__ == "__main__":
    main()
