"""The report's charts, as data addresses. The user's names stay in the page, whose fonts can show them."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evidential_seg.jobs.job import Job
from evidential_seg.jobs.log import EventLog
from evidential_seg.review.corrections import Trend
from evidential_seg.review.validation import History
from evidential_seg.specs.classes import LabelClass
from evidential_seg.workbench.reporting.cohort import Sizes
from evidential_seg.workbench.session.curves import LossCurves, extend_curves, thinned

_INK, _LINE, _FAINT = "#5b6675", "#0072b2", "#d9dee5"
_MOST_BINS = 24
_STEPS = (1, 2, 5, 10)


def embedded(figure: Figure, kind: str = "png", **options: Any) -> str:
    picture = BytesIO()
    figure.savefig(picture, format=kind, dpi=170, **options)
    return f"data:image/{kind};base64,{b64encode(picture.getvalue()).decode()}"


def losses(job: Job) -> dict[str, str]:
    """One chart for each loss, since their scales differ."""
    curves: LossCurves = {}
    extend_curves(curves, EventLog(job.events_path).read_new())
    charts = {}
    for name, curve in curves.items():
        figure, axes = _chart("step")
        points = sorted(dict(curve).items())  # A resumed run repeats some steps.
        axes.plot(*thinned(points).T, color=_LINE, marker="." if len(points) < 20 else "")
        charts[name] = embedded(figure)
    return charts


def rounds(history: History, trend: Trend, classes: Sequence[LabelClass]) -> dict[str, str]:
    """Dice by run for each class, under a title that says what it was measured on."""
    scored = {
        "Dice on the cases set aside": {
            run.run: {name: mean.dice for name, mean in run.scores.means.items()}
            for run in history.runs
            if run.scores
        },
        "Dice against the corrections": {
            each.run: {name: found.dice for name, found in each.classes.items() if found.dice is not None}
            for each in trend.rounds
        },
    }
    charts = {}
    for title, runs in scored.items():
        if sum(map(bool, runs.values())) < 2:  # The tables say as much as a single point.
            continue
        figure, axes = _chart("run", width=5.1)
        for label in classes:
            points = {run: dice[label.name] for run, dice in runs.items() if label.name in dice}
            axes.plot(list(points), list(points.values()), ".-", color=label.colour, clip_on=False)
        axes.set_ylim(max(axes.get_ylim()[0], 0), 1)
        charts[title] = embedded(figure)
    return charts


def volumes(sizes: Sizes, colour: str) -> str:
    """Complete annotations are solid, and predictions pale."""
    figure, axes = _chart("")
    every = [*sizes.complete, *sizes.predicted]
    margin = 0.1 * every[0] or 0.5 if min(every) == max(every) else 0
    bins = min(_MOST_BINS, 4 + 2 * int(np.sqrt(len(every))))
    axes.hist(
        [sizes.complete, sizes.predicted],
        bins,
        range=(max(min(every) - margin, 0), max(every) + margin),
        stacked=True,
        color=[colour, to_rgba(colour, 0.35)],
        rwidth=0.9,
    )
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=_STEPS))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_ylabel("cases", color=_INK, fontsize=8)
    return embedded(figure)


def _chart(across: str, width: float = 2.6) -> tuple[Figure, Axes]:
    # A viewer's or a user's own matplotlib style must not show through.
    figure = Figure(figsize=(width, 1.8), layout="constrained", facecolor="white")
    axes = figure.add_subplot(facecolor="white", axisbelow=True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_INK)
    axes.grid(axis="y", color=_FAINT, linewidth=0.6)
    axes.tick_params(colors=_INK, labelsize=8, left=False)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=_STEPS))
    axes.set_xlabel(across, color=_INK, fontsize=8)
    return figure, axes
