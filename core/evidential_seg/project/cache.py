"""Records that only save time. Failing to read or write one stops nothing."""

from contextlib import suppress
from pathlib import Path

from evidential_seg.project.links import refuse_links
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import S, read_record, write_record


def recall(path: Path, kind: type[S]) -> S | None:
    with suppress(UserError):
        return read_record(path, kind)
    return None


def remember(root: Path, path: Path, record: Spec) -> None:
    """`root` is the project's folder."""
    with suppress(OSError, UserError):
        refuse_links(root, path)
        write_record(path, record, durable=False)
