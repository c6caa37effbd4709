"""The order in which predictions are reviewed."""

from collections.abc import Mapping, Sequence


def worst_first(estimated_dice: Mapping[str, float], skipped: Sequence[str] = ()) -> list[str]:
    """Case names. Those in `skipped` come last, in that order."""
    turn = {name: place for place, name in enumerate(skipped)}
    return sorted(estimated_dice, key=lambda name: (turn.get(name, -1), estimated_dice[name], name))
