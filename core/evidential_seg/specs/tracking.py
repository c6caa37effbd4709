"""How a front end follows a long loop."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Yields the items of a long loop, and may show how far it is. Its second argument names the work."""


def untracked(items: Sequence[Any], title: str) -> Iterable[Any]:
    return items
