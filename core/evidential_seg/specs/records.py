"""Keeping records in JSON files that several processes share."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import ValidationError

from evidential_seg.specs.atomic import atomic_path, patiently
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError, link_refused

S = TypeVar("S", bound=Spec)

_LOCK_SECONDS = 60
_NOT_IN_FILE_NAMES = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I
)


def read_record(path: Path, kind: type[S]) -> S | None:
    """None if there is no such file."""
    try:
        return kind.model_validate_json(patiently(path.read_bytes))
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise UserError(
            f"{path} is damaged ({first_complaint(error)}).", "Restore that file from a backup."
        ) from error


def write_record(path: Path, record: Spec, *, durable: bool = True) -> None:
    with atomic_path(path, durable=durable) as partial:
        partial.write_text(record.model_dump_json(indent=1), encoding="utf-8")


def first_complaint(error: ValidationError) -> str:
    complaint = error.errors()[0]
    return ": ".join([*map(str, complaint["loc"]), complaint["msg"].removeprefix("Value error, ")])


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Holds `path` against other writers. The system frees the lock if its holder dies. Not reentrant."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_name(f".{path.name}.lock")
    if lock.is_symlink():
        raise link_refused(lock)
    try:
        with FileLock(lock, timeout=_LOCK_SECONDS):
            yield
    except Timeout as error:
        raise UserError(f"Another program is still writing {path}.", "Try again when it is done.") from error


def file_name(name: str) -> str:
    """`name` as one path component that is valid on every system and cannot point outside its folder."""
    return _NOT_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", name)


def digest_of(files: Iterable[Path]) -> str:
    """Depends on the files' contents alone."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]
