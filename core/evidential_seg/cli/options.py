"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from evidential_seg.workbench.options import ANSWER_OPTIONS, items, malformed, parse_answers

REGIONS_EXAMPLE = "whole=1+2+4,core=1+4"

ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
Images = Annotated[Path | None, typer.Option(help="A scan, or a folder of scans.")]
Device = Annotated[str, typer.Option(help="auto, cpu, mps, cuda or cuda:N.")]
Recipe = Annotated[str | None, typer.Option(metavar="auto|paper", help="paper needs hours on a GPU.")]
Seed = Annotated[int | None, typer.Option(help="Default: 0.")]
Modality = Annotated[str | None, typer.Option(metavar="ct|mr", help="Override the planner.")]
Dimensions = Annotated[int | None, typer.Option(metavar="2|3", help="Override the planner.")]
Spacing = Annotated[str | None, typer.Option(metavar="MM|R,A,S", help="Override the planner.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def with_answers(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command one option for each field of its `answers` parameter. A repeated one adds up."""

    @wraps(command)
    def wrapper(**options: Any) -> None:
        given = {name: ",".join(texts) for name in ANSWER_OPTIONS if (texts := options.pop(name))}
        command(**options, answers=parse_answers(given))

    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "answers"]
    for name, (metavar, text) in ANSWER_OPTIONS.items():
        option = Annotated[list[str] | None, typer.Option(metavar=metavar, help=text)]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def pairs(option: str, text: str, example: str) -> dict[str, str]:
    """Reads KEY=VALUE,KEY=VALUE."""
    parts = [item.partition("=") for item in items(text)]
    found = {key.strip(): value.strip() for key, _, value in parts if key.strip() and value.strip()}
    if not found or len(found) != len(parts):
        raise malformed(option, text, example)
    return found


def spacing_of(text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        sizes = [float(item) for item in items(text)]
    except ValueError:
        sizes = []
    if len(sizes) not in (1, 3) or not all(0 < size < float("inf") for size in sizes):
        raise malformed("spacing", text, "1.5 or --spacing 1,1,3")
    return sizes * (3 // len(sizes))


def unions(option: str, text: str) -> dict[str, list[str]]:
    """Reads NAME=A+B,NAME=C."""
    named = pairs(option, text, REGIONS_EXAMPLE)
    return {name: [part.strip() for part in union.split("+")] for name, union in named.items()}


def class_names(option: str, text: str | None) -> dict[int, str]:
    if text is None:
        return {}
    example = "1=liver,2=tumour"
    try:
        return {int(value): name for value, name in pairs(option, text, example).items()}
    except ValueError as error:
        raise malformed(option, text, example) from error
