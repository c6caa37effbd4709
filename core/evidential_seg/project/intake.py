"""Taking scans into a project, or making them ready for a model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from evidential_seg.project.cases import Case
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.tracking import Track, untracked
from evidential_seg.volumes.discovery import FoundCase
from evidential_seg.volumes.layout.channels import match_channels
from evidential_seg.volumes.source import Source


def inspect_cases(
    found: Sequence[FoundCase], channels: Sequence[str], track: Track = untracked
) -> tuple[list[Case], list[Problem]]:
    """Reads headers, and puts channels in the given order. With none given, the commonest set is taken."""
    scans = [each for each in found if each.channels]
    if scans and not channels:
        counts = Counter(tuple(each.channels) for each in scans)
        channels = max(counts, key=lambda names: (counts[names], len(names)))
    cases = []
    problems: list[Problem] = []
    for scan in track(scans, "Reading headers"):
        with noting_failure(scan.name, problems):
            cases.append(Case.inspect(scan.name, _in_order(scan.channels, channels)))
    return cases, problems


def _in_order(sources: dict[str, Source], channels: Sequence[str]) -> dict[str, Source]:
    chosen = match_channels(sources, channels)
    return {name: source.model_copy(update={"path": _absolute(source)}) for name, source in chosen.items()}


def _absolute(source: Source) -> Path:
    """A linked file keeps its own name, which says its format."""
    return source.path.parent.resolve() / source.path.name
