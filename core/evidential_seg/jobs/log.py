"""A job's append-only event log: one JSON object a line."""

import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from evidential_seg.specs.events import Dequeued, Ended, Event, Started


@cache
def _parser() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="kind")])


class EventLog:
    """Each instance remembers how far it has read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self._writing = threading.Lock()

    def append(self, event: Event) -> None:
        # A killed process can leave half a line, which must not swallow what is written after it.
        opening = "\n" if isinstance(event, Started | Dequeued | Ended) and self._path.exists() else ""
        with self._writing, self._path.open("ab") as file:
            file.write(f"{opening}{event.model_dump_json()}\n".encode())

    def read_new(self) -> list[Event]:
        """The whole lines that were added since the last call."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                lines = file.read().split(b"\n")[:-1]
        except FileNotFoundError:
            return []
        events = []
        for line in lines:
            self._offset += len(line) + 1
            with suppress(ValidationError):
                events.append(_parser().validate_json(line))
        return events
