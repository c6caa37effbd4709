"""The table and the plot of Dice against training time."""

from pathlib import Path

from matplotlib.figure import Figure

OURS = "Evidential Seg"
Scores = dict[str, dict[str, dict[float, float]]]
"""Dice by set, program and minutes."""


def table(scores: Scores) -> str:
    rows = [["program", "minutes", *scores], ["---"] * (2 + len(scores))]
    for program, runs in next(iter(scores.values())).items():
        for minutes in runs:
            rows.append(
                [program, f"{minutes:g}", *(f"{each[program][minutes]:.1f}" for each in scores.values())]
            )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def draw(scores: Scores, path: Path) -> None:
    figure = Figure((2.8 * len(scores), 3.2), layout="constrained")
    for axes, (name, programs) in zip(
        figure.subplots(1, len(scores), squeeze=False)[0], scores.items(), strict=True
    ):
        for (program, runs), marker in zip(programs.items(), "osD^", strict=False):
            axes.plot(list(runs), list(runs.values()), marker=marker, label=program)
        axes.set(title=name, xscale="log", xlabel="minutes of training", ylabel="test Dice, %")
        times = sorted(set().union(*programs.values()))
        axes.set_xticks(times, [f"{minutes:g}" for minutes in times])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100)
