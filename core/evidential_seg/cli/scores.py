"""Tables of scores that several commands print."""

from pathlib import Path
from typing import TYPE_CHECKING

from evidential_seg.cli.output import say, say_table
from evidential_seg.specs.wording import counted

if TYPE_CHECKING:
    from evidential_seg.review.metrics import Score
    from evidential_seg.review.scoring import MeanScore
    from evidential_seg.review.summary import Summary
    from evidential_seg.workbench.evaluation import Evaluation


def score_titles(unit: str) -> tuple[str, ...]:
    return "Dice %", "Jaccard %", f"ASD {unit}", f"95HD {unit}"


def score_cells(score: "Score | MeanScore") -> tuple[str, ...]:
    return (
        f"{100 * score.dice:5.1f}",
        f"{100 * score.jaccard:5.1f}",
        f"{score.asd:6.2f}",
        f"{score.hd95:6.2f}",
    )


def say_means(result: "Evaluation", truth: Path) -> None:
    rows = ((name, *score_cells(mean), mean.cases) for name, mean in result.means.items())
    say_table(("class", *score_titles(result.unit), "cases"), rows)
    say(f"Mean Dice {100 * result.mean_dice:.1f}% on {counted(len(result.cases), 'case')} from {truth}")
    for name, mean in result.means.items():
        if mean.one_empty:
            say(
                f"{name} is in only one of the two masks in {counted(mean.one_empty, 'case')}: "
                "each counts as Dice 0, at the distance of the image's diagonal."
            )


def say_by_class(title: str, summaries: dict[str, "Summary"]) -> None:
    names = [*dict.fromkeys(name for summary in summaries.values() for name in summary.means)]
    if len(names) > 1:
        say()
        rows = (
            (key, *(f"{100 * each.means[name].dice:.1f}" if name in each.means else "" for name in names))
            for key, each in summaries.items()
        )
        say_table((f"Dice % by {title}", *names), rows)
