import os
import subprocess
import sys
from pathlib import Path

from evidential_seg.specs.atomic import atomic_path, remove_leftovers


def test_a_rename_that_a_reader_blocks_is_tried_again(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 3, Path.replace

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with atomic_path(tmp_path / "a") as partial:
        partial.write_text("new")
    assert ((tmp_path / "a").read_text(), refusals) == ("new", [])


def test_only_what_dead_writers_left_is_removed(tmp_path):
    dying = (
        "import os, pathlib, sys; from evidential_seg.specs.atomic import atomic_path\n"
        "with atomic_path(pathlib.Path(sys.argv[1])) as partial: partial.touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dying, tmp_path / "dead"], check=True)
    with atomic_path(tmp_path / "live") as partial:
        partial.touch()
        other = "0000" if "-0000-" not in partial.name else "ffff"
        recent, old = (tmp_path / f".partial-{other}-99999999-{name}" for name in ("recent", "old"))
        recent.touch()
        old.touch()
        os.utime(old, (0, 0))
        assert len(list(tmp_path.iterdir())) == 4
        remove_leftovers(tmp_path)
    assert set(tmp_path.iterdir()) == {tmp_path / "live", recent}
