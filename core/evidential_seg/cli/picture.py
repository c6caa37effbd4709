"""The demo's picture."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from evidential_seg.project.outputs import OutputFolder
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.methods import UNCERTAINTY, method_spec
from evidential_seg.specs.request import TrainRequest
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.workbench.cohort import Cohort
from evidential_seg.workbench.evaluation import Evaluation


def draw_cases(
    path: Path,
    cohort: Cohort,
    out: OutputFolder,
    result: Evaluation,
    classes: Sequence[LabelClass],
    title: str,
) -> None:
    """One row each for the best, the median and the worst held-out case."""
    dice = {case: fmean(score.dice for score in scores.values()) for case, scores in result.cases.items()}
    ranked = sorted(dice, key=dice.__getitem__, reverse=True)
    shown = {"best": ranked[0], "median": ranked[len(ranked) // 2], "worst": ranked[-1]}
    branches = method_spec(TrainRequest().method).branches
    titles = ["Image", "Truth", "Prediction", *(branch.title for branch in branches), "Uncertainty"]
    figure = Figure(figsize=(2 * len(titles) + 1, 6.1), layout="constrained")
    grid = figure.subplots(len(shown), len(titles), subplot_kw={"xticks": [], "yticks": []})
    for row, (rank, case) in zip(grid, shown.items(), strict=True):
        masks = [out.mask_path(case), *(out.layer_path(case, branch.name) for branch in branches)]
        given = [folder / masks[0].name for folder in (cohort.test_images, cohort.test_truth)]
        _draw_row(row, [*given, *masks, out.layer_path(case, UNCERTAINTY)], classes)
        row[0].set_ylabel(f"{rank}: Dice {100 * dice[case]:.1f}%")
    for axes, column in zip(grid[0], titles, strict=True):
        axes.set_title(column)
    figure.colorbar(grid[0, -1].images[-1], ax=grid[:, -1], label="0 is sure", shrink=0.6)
    keys = [Patch(color=label.colour, label=label.name) for label in classes]
    outline = Line2D([], [], color="0.6", linewidth=1, label="true outline")
    figure.legend(handles=[*keys, outline], loc="outside lower center", ncols=len(keys) + 1, frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=110)


def _draw_row(row: Sequence[Axes], files: Sequence[Path], classes: Sequence[LabelClass]) -> None:
    """`files` are the image, the truth, the predicted masks and the uncertainty."""
    volumes = [read_volume(Source(path=file)) for file in files]
    arrays = [Orientation.of(volume.grid, "SPL").apply(volume.array) for volume in volumes]
    level = np.argmax(sum(np.sqrt((arrays[1] == label.value).sum(axis=(1, 2))) for label in classes))
    image, truth, *predicted, uncertainty = (array[level] for array in arrays)
    for axes in row[:-1]:
        axes.imshow(image, cmap="gray")
    for axes, mask in zip(row[1:], (truth, *predicted), strict=False):
        overlay = np.zeros((*mask.shape, 4))
        for label in classes:
            overlay[mask == label.value] = to_rgba(label.colour, 0.7)
        axes.imshow(overlay)
    for axes in row[2:-1]:
        axes.contour(truth > 0, levels=[0.5], colors="white", linewidths=0.8)
    row[-1].imshow(uncertainty, cmap="inferno", vmin=0, vmax=1)
