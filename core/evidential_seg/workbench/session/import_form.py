"""What both panels' forms for reading files come to."""

from collections.abc import Mapping
from typing import Any

from evidential_seg.workbench.options import parse_answers

NO_UNKNOWN_VALUE = -1
"""The lowest value of its spin box, which stands for complete masks."""


def import_options(typed: Mapping[str, str], unknown_value: int) -> dict[str, Any]:
    """As `Session.add` takes them. `typed` has a text, which may be blank, for each of `ANSWER_OPTIONS`."""
    return {
        "answers": parse_answers({name: text.strip() for name, text in typed.items() if text.strip()}),
        "unknown_value": None if unknown_value == NO_UNKNOWN_VALUE else unknown_value,
    }
