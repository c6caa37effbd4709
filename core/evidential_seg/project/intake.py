"""Taking scans into a project, or making them ready for a model."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from evidential_seg.project.cases import Case
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.volumes.discovery import FoundCase
from evidential_seg.volumes.source import Source

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Yields the items of a long loop, and may show how far it is. Its second argument names the work."""


def untracked(items: Sequence[Any], title: str) -> Iterable[Any]:
    return items


def inspect_cases(
    found: Sequence[FoundCase], channels: Sequence[str], track: Track = untracked
) -> tuple[list[Case], list[Problem]]:
    """Reads headers, and puts channels in the given order. With none given, the commonest set is taken."""
    scans = [each for each in found if each.channels]
    if scans and not channels:
        counts = Counter(tuple(each.channels) for each in scans)
        channels = max(counts, key=lambda names: (counts[names], len(names)))
    cases, problems = [], []
    for scan in track(scans, "Reading headers"):
        try:
            cases.append(Case.inspect(scan.name, _in_order(scan.channels, channels)))
        except UserError as error:
            problems.append(Problem.of(scan.name, error))
    return cases, problems


def _in_order(sources: dict[str, Source], channels: Sequence[str]) -> dict[str, Source]:
    by_name = {name.casefold(): source for name, source in sources.items()}
    if len(sources) == len(channels) == 1:
        by_name[channels[0].casefold()] = next(iter(sources.values()))
    missing = [name for name in channels if name.casefold() not in by_name]
    if missing:
        raise UserError(
            f"It lacks the channel {', '.join(missing)}; it has {', '.join(sources)}.",
            f"Give each case these channels: {', '.join(channels)}.",
        )
    chosen = {name: by_name[name.casefold()] for name in channels}
    return {name: source.model_copy(update={"path": _absolute(source)}) for name, source in chosen.items()}


def _absolute(source: Source) -> Path:
    """A linked file keeps its own name, which says its format."""
    return source.path.parent.resolve() / source.path.name
