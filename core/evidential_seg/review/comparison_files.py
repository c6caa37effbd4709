"""A comparison as a table and a plot. Only jobs import this, since Slicer has no matplotlib."""

import csv

import numpy as np
from matplotlib.figure import Figure

from evidential_seg.project.outputs import spreadsheet_text
from evidential_seg.review.comparison import PLOT, TABLE, Comparison
from evidential_seg.specs.atomic import atomic_path


def write_table(comparison: Comparison) -> None:
    unit = comparison.unit
    header = [
        "method",
        "class",
        "dice",
        "jaccard",
        f"asd_{unit}",
        f"hd95_{unit}",
        "cases",
        "seconds",
        "steps",
    ]
    with (
        atomic_path(comparison.folder / TABLE) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(header)
        for row in comparison.rows:
            for name, mean in (("(mean)", row.scores.overall), *row.scores.means.items()):
                figures = (f"{figure:.4f}" for figure in (mean.dice, mean.jaccard, mean.asd, mean.hd95))
                names = map(spreadsheet_text, (row.name, name))
                table.writerow([*names, *figures, mean.cases, f"{row.seconds:.1f}", row.steps])


def draw_plot(comparison: Comparison) -> None:
    rows, unit = comparison.rows, comparison.unit
    panels = {
        "Dice % (higher is better)": [100 * row.scores.overall.dice for row in rows],
        "Jaccard %": [100 * row.scores.overall.jaccard for row in rows],
        f"ASD {unit} (lower is better)": [row.scores.overall.asd for row in rows],
        f"95HD {unit}": [row.scores.overall.hd95 for row in rows],
        "Training minutes": [row.seconds / 60 for row in rows],
    }
    figure = Figure(figsize=(13, 1.2 + 0.4 * len(rows)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        axes.bar_label(axes.barh(np.arange(len(rows)), values, color="#56b4e9"), fmt="%.2f", padding=3)
        axes.set_title(title, fontsize="medium")
        axes.margins(x=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].set_yticks(range(len(rows)), [row.name for row in rows], parse_math=False)
    grid[0].invert_yaxis()
    figure.suptitle(f"Mean over the classes, on {comparison.scored_on}")
    with atomic_path(comparison.folder / PLOT) as partial:
        figure.savefig(partial, dpi=110)
