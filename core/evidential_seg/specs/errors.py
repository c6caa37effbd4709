"""Errors that are the user's to mend. Front ends show them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """A cause, and what to do about it. Both are whole sentences."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def disk_trouble(error: OSError) -> UserError:
    cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    return UserError(cause, "Check the path, its permissions and the free space on its disk, then try again.")


def link_refused(link: Path) -> UserError:
    return UserError(
        f"{link} is a link, so writing to it could change files elsewhere.",
        "Remove the link, or put a copy of its target in its place.",
    )


@contextmanager
def needing_packages(purpose: str) -> Iterator[None]:
    """Goes around the import of libraries that Slicer's Python may lack."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise UserError(
            f"{purpose} needs the Python package {package}.", f"Install it with `pip install {package}`."
        ) from error
