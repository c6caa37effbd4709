"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers

ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
Images = Annotated[Path | None, typer.Option(help="A scan, or a folder of scans.")]
Device = Annotated[str, typer.Option(help="auto, cpu, mps, cuda or cuda:N.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]

_ANSWER_OPTIONS: dict[str, tuple[str, str]] = {
    "fourth_axis": ("time|channels", "What the fourth axis of a 4-D file is."),
    "mask_geometry": ("header|image", "Where a mask lies that has its scan's shape but not its geometry."),
    "channel_geometry": ("header|image", "The same, for a channel and its case's first."),
    "voxel_size": ("X,Y,Z", "Millimetres, for files that state none."),
    "numbered_images": ("slices|cases", "What numbered 2-D pictures in one folder are."),
    "series": ("WORD,...", "Words from the descriptions of the DICOM series to use."),
    "channels": ("ENDING,...", "The file-name endings that are the channels of a case."),
    "overlap": ("smaller|later", "Which of two overlapping structures keeps a voxel."),
    "structures": ("NAME,...", "The named structures to take from masks."),
}


def with_answers(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command one option for each field of its `answers` parameter."""

    @wraps(command)
    def wrapper(**options: Any) -> None:
        given = {name: text for name in _ANSWER_OPTIONS if (text := options.pop(name)) is not None}
        command(**options, answers=_parse_answers(given))

    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "answers"]
    for name, (metavar, text) in _ANSWER_OPTIONS.items():
        option = Annotated[str | None, typer.Option(metavar=metavar, help=text)]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _parse_answers(given: dict[str, str]) -> Answers:
    fields = {name: items(text) if "," in _ANSWER_OPTIONS[name][0] else text for name, text in given.items()}
    try:
        return Answers.model_validate(fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise malformed(name.replace("_", "-"), given[name], _ANSWER_OPTIONS[name][0]) from error


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def pairs(option: str, text: str, example: str) -> dict[str, str]:
    """Reads KEY=VALUE,KEY=VALUE."""
    parts = [item.partition("=") for item in items(text)]
    found = {key.strip(): value.strip() for key, _, value in parts if key.strip() and value.strip()}
    if not found or len(found) != len(parts):
        raise malformed(option, text, example)
    return found


def class_names(option: str, text: str | None) -> dict[int, str]:
    if text is None:
        return {}
    example = "1=liver,2=tumour"
    try:
        return {int(value): name for value, name in pairs(option, text, example).items()}
    except ValueError as error:
        raise malformed(option, text, example) from error


def malformed(option: str, text: str, example: str) -> UserError:
    return UserError(f"--{option} cannot be {text!r}.", f"Write it as --{option} {example}.")
