"""Between the project's volumes and the engine's arrays, which have other axes and other label values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.preparation import Frame
from evidential_seg.project.cases import Case
from evidential_seg.project.predictions import MASK, Findings, RemovedPiece
from evidential_seg.specs.classes import UNKNOWN, LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.plan import Preparation
from evidential_seg.volumes.memory_order import in_c_order
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import MAX_VOXELS, read_channels

_ALWAYS_FINE_VOXELS = 2**29
_MAX_ENLARGEMENT = 8


@dataclass(frozen=True)
class Result:
    """Arrays are in the file's axis order, and masks hold the user's label values."""

    findings: Findings
    masks: Mapping[str, np.ndarray]
    maps: Mapping[str, np.ndarray]


def read_image(case: Case) -> np.ndarray:
    """(channel, x, y, z)."""
    array, grid, _ = read_channels(list(case.channels.values()))
    if grid != case.grid:
        raise UserError("Its image has changed since the job began.", "Run the job again.")
    return in_c_order(Orientation.of(grid).apply(array))


def to_indices(values: np.ndarray, classes: Sequence[LabelClass]) -> np.ndarray:
    """A value that is no class becomes unknown."""
    # Values reach 2**31, too many for a table.
    indices = {label.value: index for index, label in enumerate(classes, 1)}
    result, marked = np.zeros_like(values, np.int16), values > 0
    result[values < 0] = UNKNOWN
    present, places = np.unique(values[marked], return_inverse=True)
    result[marked] = np.array([indices.get(value, UNKNOWN) for value in present.tolist()], np.int16)[places]
    return result


def check_scale(preparation: Preparation, case: Case) -> None:
    """A wrong voxel size, in the scan or in the model, would have the scan enlarged without end."""
    orientation = Orientation.of(case.grid)
    try:
        voxels = math.prod(Frame.of(preparation, orientation.shape, orientation.spacing).shape)
    except OverflowError:
        voxels = MAX_VOXELS
    if (
        voxels > max(_ALWAYS_FINE_VOXELS, _MAX_ENLARGEMENT * math.prod(case.grid.shape))
        or voxels >= MAX_VOXELS
    ):
        ours, theirs = (" x ".join(f"{mm:g}" for mm in each.spacing) for each in (case.grid, preparation))
        raise UserError(
            f"Its voxels measure {ours} mm and the model's {theirs} mm, which would make it far too large.",
            "Check its voxel size, and that the model is meant for such scans.",
        )


def predict(
    predictor: Predictor, case: Case, image: np.ndarray, classes: tuple[LabelClass, ...], *, maps: bool
) -> Result:
    """`classes` are the model's, in its order."""
    check_scale(predictor.metadata.plan.preparation, case)
    orientation = Orientation.of(case.grid)
    whole = frozenset(index for index, label in enumerate(classes, 1) if label.keep_all_pieces)
    prediction = predictor.predict(image, orientation.spacing, maps=maps, keep_all_pieces=whole)
    values = [0, *(label.value for label in classes)]
    table = np.array(values, np.min_scalar_type(max(values)))
    counts = np.bincount(prediction.mask[prediction.mask != 0], minlength=len(values))
    findings = Findings(
        model_id=predictor.metadata.id,
        method=predictor.metadata.plan.method,
        classes=classes,
        estimated_dice=prediction.estimated_dice,
        voxels=dict(zip(values[1:], counts[1:].tolist(), strict=True)),
        removed_pieces=tuple(
            RemovedPiece(
                value=values[piece.class_index],
                voxels=piece.voxels,
                centre=orientation.undo_index(piece.centre),
            )
            for piece in prediction.removed_pieces
        ),
    )
    indices = {MASK: prediction.mask, **prediction.branches}
    return Result(
        findings,
        masks={name: orientation.undo(table[array]) for name, array in indices.items()},
        maps={name: orientation.undo(array) for name, array in prediction.maps.items()},
    )
