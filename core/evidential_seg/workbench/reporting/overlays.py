"""Pictures of the predictions that the model is least sure of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from evidential_seg.project.cases import Case
from evidential_seg.project.label_files import read_layer
from evidential_seg.project.store import Store
from evidential_seg.review.slices import doubtful_slices, slice_axis
from evidential_seg.review.spots import SURE_BELOW
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.tracking import Track
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_volume
from evidential_seg.workbench.reporting.charts import embedded

_MOST_CASES = 6
_VIEWS = (
    "axial by its header: front up, right side on the left",
    "coronal by its header: right side on the left",
    "sagittal by its header: front on the left",
)
_SMALLEST_VIEW = 0.4
"""Of the slice's longer side. Less would leave no anatomy to go by."""


@dataclass(frozen=True)
class Overlay:
    case: str
    estimated_dice: float
    where: str
    removed_pieces: int
    picture: str


def doubtful_cases(store: Store, names: Sequence[str], track: Track) -> tuple[list[Overlay], list[Problem]]:
    """Of the first few `names`."""
    overlays = []
    problems: list[Problem] = []
    for name in track(names[:_MOST_CASES], "Drawing the doubtful cases"):
        with noting_failure(name, problems):
            overlays.append(_overlay(store, store.cases.get(name)))
    return overlays, problems


def _overlay(store: Store, case: Case) -> Overlay:
    image, record, grid = read_volume(case.reference), store.predictions.get(case), case.grid
    if record is None or image.grid != grid:
        raise UserError("Its image has changed since it was predicted.", "Predict again.")
    mask = store.predictions.load(case).array
    doubt = read_layer(store.predictions.path(case, record, UNCERTAINTY), grid)
    axis, turn = slice_axis(grid), Orientation.of(grid, "SPL")
    areas = np.count_nonzero(mask, axis=tuple(other for other in range(3) if other != axis))
    index = next((each.index for each in doubtful_slices(doubt)), int(areas.argmax()))
    view = turn.order.index(axis)
    planes = [turn.apply(a.take([index], axis)).squeeze(view) for a in (image.array, mask, doubt.array)]
    if view:  # The head is up.
        planes = [plane[::-1] for plane in planes]
    pixel = np.delete(turn.spacing, view)
    where = [f"slice {index + 1} of {grid.shape[axis]}"] * (grid.shape[axis] > 1)
    where += [_VIEWS[view]] * grid.has_orientation
    picture = _draw(planes[0], planes[1], planes[2] / 255, pixel, store.classes.all())
    return Overlay(case.name, record.estimated_dice, ", ".join(where), len(record.removed_pieces), picture)


def _draw(
    image: np.ndarray, mask: np.ndarray, doubt: np.ndarray, pixel: np.ndarray, classes: Sequence[LabelClass]
) -> str:
    """The scan, the outlines and the doubt, side by side. Arrays are (row, column), and `pixel` is in mm."""
    centre, side = _square_around((mask != 0) | (doubt > SURE_BELOW), pixel)
    low, high = centre - side / pixel / 2, centre + side / pixel / 2
    seen = image[tuple(slice(max(int(a), 0), int(b) + 1) for a, b in zip(low, high, strict=True))]
    darkest, brightest = np.percentile(np.nan_to_num(seen.astype(np.float32)), (0.5, 99.5))
    figure = Figure(figsize=(5.4, 1.78), facecolor="black")
    row = figure.subplots(1, 3, gridspec_kw={"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.015})
    for axes in row:
        axes.imshow(image, "gray", vmin=darkest, vmax=brightest, aspect="auto", interpolation="bilinear")
    rows, columns = (np.arange(-1, size + 1) for size in mask.shape)
    for label in classes:
        if (inside := mask == label.value).any():
            row[1].contour(columns, rows, np.pad(inside, 1), [0.5], colors=label.colour, linewidths=1.2)
    opacity = np.clip(doubt / SURE_BELOW - 0.5, 0, 0.9)
    row[2].imshow(doubt, "inferno", vmin=0, vmax=1, alpha=opacity, aspect="auto", interpolation="nearest")
    for axes in row:
        axes.set(xlim=(low[1], high[1]), ylim=(high[0], low[0]))
        axes.set_axis_off()
    # Subsampled colour would bleach the thin outlines.
    return embedded(figure, "jpeg", pil_kwargs={"quality": 85, "subsampling": 0})


def _square_around(marked: np.ndarray, pixel: np.ndarray) -> tuple[np.ndarray, float]:
    """Its centre in pixels and its side in mm. It leaves the slice only where that is narrower."""
    shape, points = np.array(marked.shape), np.argwhere(marked)
    longest = float((shape * pixel).max())
    if not len(points):
        return (shape - 1) / 2, longest
    low, high = points.min(axis=0), points.max(axis=0)
    side = float(np.clip(1.5 * ((high - low + 1) * pixel).max(), _SMALLEST_VIEW * longest, longest))
    half = np.minimum(side / pixel, shape) / 2
    return np.clip((low + high) / 2, half - 0.5, shape - 0.5 - half), side
