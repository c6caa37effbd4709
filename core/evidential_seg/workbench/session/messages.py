"""What a session tells the user: errors with their remedy, remarks, and long work in progress."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from psygnal import Signal

from evidential_seg.specs.errors import UserError, disk_trouble


@dataclass(frozen=True)
class Message:
    """Plain text, which may hold the user's file names: never show it as markup.

    A lasting fault is posted again and again, so show messages in the panel and not in a dialog.
    """

    level: Literal["info", "warning", "error"]
    text: str
    remedy: str = ""


class Messages:
    posted = Signal(Message)
    busy_changed = Signal(str)
    """Long work, such as "Reading headers: 40 of 160". Empty when there is none."""

    def __init__(self) -> None:
        self.busy = ""

    def tell(self, text: str, remarks: Sequence[str] = ()) -> None:
        self.posted.emit(Message("warning" if remarks else "info", "\n".join([text, *remarks])))

    def warn(self, text: str) -> None:
        self.posted.emit(Message("warning", text))

    def fail(self, error: BaseException, lead: str = "") -> None:
        if isinstance(error, OSError):
            error = disk_trouble(error)
        if isinstance(error, UserError):
            cause, remedy = error.cause, error.remedy
        else:
            logging.getLogger(__name__).error("Background work failed", exc_info=error)
            cause, remedy = f"{type(error).__name__}: {error}.", "Please report this, with the log."
        self.posted.emit(Message("error", f"{lead} {cause}".strip(), remedy))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Posts what the user can mend instead of raising it. Panels may use it around their own work."""
        try:
            yield
        except (UserError, OSError) as error:
            self.fail(error)
