"""Keeping writes inside their folder, which may have come from someone else with links in it."""

import os
from contextlib import suppress
from pathlib import Path

from evidential_seg.specs.errors import link_refused


def is_linked(root: Path, path: Path) -> bool:
    """Whether a symbolic link or a junction lies on the way from `root` down to `path`."""
    return Path(os.path.realpath(path)) != root.resolve() / path.relative_to(root)


def refuse_links(root: Path, path: Path) -> None:
    """Call before writing to `path` or anywhere under it."""
    if is_linked(root, path):
        link = next(each for each in (path, *path.parents) if is_linked(each.parent, each))
        raise link_refused(link)
    if path.is_dir():
        with suppress(FileNotFoundError), os.scandir(path) as entries:
            for entry in entries:
                if entry.is_symlink() or entry.is_dir():
                    refuse_links(path, Path(entry))
