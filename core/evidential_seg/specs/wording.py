"""Counts, lists and remarks in messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def remarks(notices: Iterable[Notice], problems: Iterable[Problem] = ()) -> list[str]:
    """One line for each distinct remark, with the cases that it is about."""
    cases: dict[str, list[str]] = defaultdict(list)
    for problem in problems:
        cases[f"{problem.cause} {problem.remedy}"].append(problem.case)
    for notice in notices:
        cases[notice.text] += [notice.case] if notice.case else []
    return [f"{listed(names)}: {text}" if names else text for text, names in cases.items()]
