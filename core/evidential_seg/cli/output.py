"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NoReturn

from pydantic_core import to_jsonable_python

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.wording import listed

EXIT_FAILED = 1
EXIT_SOME_CASES_FAILED = 3
"""2 is taken: it means a mistake in the command line."""
EXIT_STOPPED = 130

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NAMES_SHOWN = 3


def say(text: str = "", *, aside: bool = False) -> None:
    """Names from files can hold anything, so control characters never reach the terminal."""
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(_CONTROL.sub("?", text).encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def say_json(result: object) -> None:
    print(json.dumps(to_jsonable_python(result), indent=1))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def say_notices(notices: Iterable[Notice]) -> None:
    """The same remark on many cases is made once."""
    cases: dict[str, list[str]] = defaultdict(list)
    for notice in notices:
        cases[notice.text] += [notice.case] if notice.case else []
    for text, names in cases.items():
        subject = f"{listed(names, _NAMES_SHOWN)}: " if names else ""
        say(f"Note: {subject}{text}", aside=True)


def say_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(f"Problem: {problem}", aside=True)


def conclude(problems: Sequence[Problem], notices: Iterable[Notice] = ()) -> None:
    """Ends a command that did its work, with an exit code of its own if some cases failed."""
    say_notices(notices)
    say_problems(problems)
    if problems:
        sys.exit(EXIT_SOME_CASES_FAILED)


def fail(error: UserError, *, as_json: bool) -> NoReturn:
    if as_json:
        say_json({"error": {"cause": error.cause, "remedy": error.remedy}})
    say(f"Error: {error}", aside=True)
    sys.exit(EXIT_FAILED)
