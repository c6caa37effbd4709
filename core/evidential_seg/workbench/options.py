"""Options as a user types them, on the command line or in a panel's form."""

from pydantic import ValidationError

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers

ANSWER_OPTIONS: dict[str, tuple[str, str]] = {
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


def parse_answers(given: dict[str, str]) -> Answers:
    fields = {name: items(text) if "," in ANSWER_OPTIONS[name][0] else text for name, text in given.items()}
    try:
        return Answers.model_validate(fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise malformed(name.replace("_", "-"), given[name], ANSWER_OPTIONS[name][0]) from error


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def malformed(option: str, text: str, example: str) -> UserError:
    return UserError(f"--{option} cannot be {text!r}.", f"Write it as --{option} {example}.")
