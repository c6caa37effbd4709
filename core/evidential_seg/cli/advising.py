"""The command that says what to do next."""

from typing import TYPE_CHECKING, Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath
from evidential_seg.cli.output import conclude, say, say_json

if TYPE_CHECKING:
    from evidential_seg.review.suggestions import Suggestion


def next_cases(
    path: ProjectPath,
    count: Annotated[int, typer.Option(help="How many cases to suggest.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Say which cases to annotate or review next, why, and where to look."""
    from evidential_seg.cli.progress import track

    advice = evidential_seg.Project.open(path).next(count, track=track)
    if as_json:
        say_json(advice)
    elif not advice.cases:
        say("No case is waiting to be annotated.")
    else:
        say("Annotate these first:" if advice.stage == "first" else "Review these next:")
        for number, suggestion in enumerate(advice.cases, 1):
            _say_suggestion(number, suggestion)
        say("\nSlices and voxels count from 0, along the file's axes i, j and k.")
    conclude(advice.problems, advice.notices)


def _say_suggestion(number: int, suggestion: "Suggestion") -> None:
    dice = suggestion.estimated_dice
    say(f"\n{number}. {suggestion.case}{'' if dice is None else f' (estimated Dice {dice:.2f})'}")
    say(f"   {suggestion.reason}")
    for each in suggestion.slices:
        say(f"   Slice {'ijk'[each.axis]}={each.index}: {each.reason}")
    for spot in suggestion.spots:
        say(f"   Voxel {spot.index}: {spot.reason}")
