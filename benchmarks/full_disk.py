"""Saving, training and predicting on a disk that runs full: python -m benchmarks.full_disk RESULTS.json DISK

DISK is an empty file system of its own, of 4 to 64 MB, such as `mount -t tmpfs -o size=8m none DISK`.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from evidential_seg import Project, UserError
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.records import read_record

from benchmarks import damage, kills, tiny
from benchmarks.results import measured


@contextmanager
def nearly_full(disk: Path, free: int) -> Iterator[None]:
    ballast = disk / "ballast"
    ballast.write_bytes(bytes(max(shutil.disk_usage(disk).free - free, 0)))
    try:
        yield
    finally:
        ballast.unlink()


def save(project: Project) -> Callable[[], object]:
    return partial(damage.save_next, project)


def train(project: Project) -> Callable[[], object]:
    tiny.start_run(project, read_record(project.runs.get(1).plan_path, Plan), steps=5)
    project.stop(force=True)
    shutil.rmtree(project.root / "cache")
    return project.resume


def predict(project: Project) -> Callable[[], object]:
    project.classes.keep_all_pieces(1)
    return project.predict


def export(project: Project) -> Callable[[], object]:
    return partial(project.predict, out=project.root.parent / "out", maps=True)


def trial(disk: Path, set_up: Callable, free: int, project: Project) -> str:
    """What the user was told. With room again, the same action must succeed."""
    saved, action, told = [damage.save_next(project).number], set_up(project), "it fitted"
    with nearly_full(disk, free):
        try:
            action()
        except UserError as error:
            told = str(error).replace(str(disk), "")
        assert damage.check(project.root, saved).live_job() is None
    if told != "it fitted":
        assert "No space left" in told or "disk is full" in told, told
        action()
    assert all(case.predicted_by for case in damage.check(project.root, saved).status().cases)
    assert not damage.leftovers(disk)
    return told


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("disk", type=Path)
    options = parser.parse_args()
    disk, template = options.disk.resolve(), options.results.resolve().with_name("template")
    if shutil.disk_usage(disk).total > 2**26:
        parser.error("DISK is filled up, so it may hold 64 MB at most")
    measured(options.results, "template", partial(kills.prepare, template))
    rooms = {save: (0, 4, 8), train: (0, 12, 60, 150, 250), predict: (0, 20, 40), export: (0, 40, 300)}
    for set_up, kilobytes in rooms.items():
        for free in kilobytes:
            run = partial(trial, disk, set_up, free * 1024)
            measure = partial(kills.on_copy, template, disk / "trial", run)
            measured(options.results, f"{set_up.__name__} with {free} kB free", measure)


if __name__ == "__main__":
    main()
