"""Counts, names and remarks, as the panels and the report word them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem

_NAMES_SHOWN = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def remarks(notices: Iterable[Notice], problems: Iterable[Problem] = ()) -> list[str]:
    """One line for each distinct remark, with the cases that it is about."""
    cases: dict[str, list[str]] = defaultdict(list)
    for problem in problems:
        cases[f"{problem.cause} {problem.remedy}"].append(problem.case)
    for notice in notices:
        cases[notice.text] += [notice.case] if notice.case else []
    return [f"{some_names(names)}: {text}" if names else text for text, names in cases.items()]
