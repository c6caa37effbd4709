"""Segmenting a scan on its own grid, within a bound on memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from evidential_seg.engine.device import Device, choose_device
from evidential_seg.engine.estimate import Sketch
from evidential_seg.engine.methods import Method
from evidential_seg.engine.methods.probabilities import doubt
from evidential_seg.engine.model_file import load_model
from evidential_seg.engine.pieces import RemovedPiece, keep_largest_pieces
from evidential_seg.engine.preparation import Frame, prepare_image
from evidential_seg.engine.resampling import Box, Resampler, box_shape, in_last_axes, split, whole
from evidential_seg.engine.windows import blended_scores, block_voxels
from evidential_seg.specs.methods import UNCERTAINTY, method_spec
from evidential_seg.specs.model import ModelMetadata

# Small enough for the processor's cache, and for most chunks of a large scan to hold only background.
_CHUNK_VOXELS = 500_000
_ENSEMBLE = "ensemble"
# In the background, a map is 0 below this. Such ripples show nothing, and would be most of its file.
_FAINT = 0.05


@dataclass(frozen=True)
class Prediction:
    """Arrays are (x, y, z) on the input's grid. Masks hold class indices; maps are uint8, with 255 for 1."""

    mask: np.ndarray
    branches: dict[str, np.ndarray]
    maps: dict[str, np.ndarray]
    estimated_dice: float
    """The model's own guess. It ranks cases; it is no measurement."""
    removed_pieces: list[RemovedPiece]
    """Those of the ensemble that are at least 1% of the piece that was kept."""


@dataclass(frozen=True)
class Predictor:
    method: Method
    metadata: ModelMetadata
    device: Device

    @classmethod
    def load(cls, model_path: Path, device: str = "auto") -> "Predictor":
        chosen = choose_device(device)
        method, metadata = load_model(model_path)
        chosen.adopt(method, metadata.plan.dimensions)
        return cls(method.eval(), metadata, chosen)

    def predict(
        self,
        image: np.ndarray,
        spacing: Sequence[float],
        *,
        maps: bool = False,
        keep_all_pieces: frozenset[int] = frozenset(),
    ) -> Prediction:
        """`image` is (channel, x, y, z), turned as for training; `spacing` is in millimetres."""
        plan, spec = self.metadata.plan, method_spec(self.metadata.plan.method)
        frame = Frame.of(plan.preparation, image.shape[1:], spacing)
        mask_names = [_ENSEMBLE, *(branch.name for branch in spec.branches if maps)]
        mask_type = np.min_scalar_type(self.method.classes - 1)
        arrays = {name: np.zeros(frame.source_shape, mask_type) for name in mask_names}
        arrays |= {output.name: np.zeros(frame.source_shape, np.uint8) for output in spec.maps if maps}

        prepared = prepare_image(image, frame, plan.preparation)
        sketch = Sketch(frame.shape, self.method.classes, len(spec.branches))
        for box, resample, values in self._chunks(prepared, frame, sketch, maps):
            choices = {name: _choose(values.pop(name), resample) for name in mask_names}
            for name, choice in choices.items():
                arrays[name][box] = choice.classes.cpu().numpy()
            for name, part in values.items():
                if name == UNCERTAINTY and (fine := _doubt_of(choices[_ENSEMBLE])) is not None:
                    # An outline between two sure working voxels shows only in the enlarged probabilities.
                    arrays[name][box] = _to_bytes(resample(part[0]).lerp_(fine, 0.5)).cpu().numpy()
                elif part.any():
                    arrays[name][box] = _to_bytes(resample(part[0])).cpu().numpy()

        # Views back in the input's axis order.
        arrays = {name: array.transpose(np.argsort(frame.axes)) for name, array in arrays.items()}
        single = set(plan.single_piece_classes) - keep_all_pieces
        mask = arrays.pop(_ENSEMBLE)
        removed = keep_largest_pieces(mask, single, arrays.get(UNCERTAINTY))
        branches = {name: arrays.pop(name) for name in mask_names[1:]}
        for branch in branches.values():
            keep_largest_pieces(branch, single)
        estimate = sketch.estimate_dice(single, plan.constant_classes)
        return Prediction(mask, branches, arrays, estimate, removed)

    def _chunks(
        self, image: Tensor, frame: Frame, sketch: Sketch, maps: bool
    ) -> Iterator[tuple[Box, Resampler, dict[str, Tensor]]]:
        """Yields boxes of the scan, each with the coarse values around it and what enlarges them."""
        to_source = Resampler.between(frame.shape, frame.source_shape)
        enlargement = math.prod(frame.source_shape) / math.prod(frame.shape)
        for block in split(whole(frame.source_shape), block_voxels(self.method) * enlargement):
            block_resampler, prepared_block = to_source.for_output(block)
            values = self._interpret(image, prepared_block, sketch, maps)
            values = {name: part.unflatten(-1, box_shape(prepared_block)) for name, part in values.items()}
            for chunk in split(whole(box_shape(block)), _CHUNK_VOXELS * (16 if self.device.is_cuda else 1)):
                resample, needed = block_resampler.for_output(chunk)
                box = tuple(
                    slice(a.start + b.start, a.stop + b.start) for a, b in zip(chunk, block, strict=True)
                )
                yield box, resample, {name: part[in_last_axes(needed)] for name, part in values.items()}

    def _interpret(self, image: Tensor, box: Box, sketch: Sketch, maps: bool) -> dict[str, Tensor]:
        scores = blended_scores(self.method, image, box, self.device)
        ensemble, branches = seen = self.method.interpret(scores)
        sketch.add(box, seen)
        if not maps:
            return {_ENSEMBLE: ensemble}
        names = [branch.name for branch in method_spec(self.metadata.plan.method).branches]
        background = ensemble[0] > 0.5
        drawn = {name: _blanked(values, background) for name, values in self.method.maps(scores).items()}
        return {_ENSEMBLE: ensemble, **dict(zip(names, branches, strict=True)), **drawn}


class _Choice(NamedTuple):
    classes: Tensor
    probability: Tensor | None
    """Of the chosen classes. None where one class has no rival, and nothing was enlarged."""


def _choose(probabilities: Tensor, resample: Resampler) -> _Choice:
    """Enlarges (class, *box) probabilities before choosing, for only the classes that come near winning."""
    near_winning = (probabilities >= 0.5 * probabilities.amax(0)).flatten(1).any(1).nonzero()[:, 0]
    if len(near_winning) == 1:
        return _Choice(near_winning, None)
    # On a CPU, max is several times faster than argmax along an outer axis.
    highest, winner = resample(probabilities[near_winning]).max(0)
    return _Choice(near_winning[winner], highest)


def _doubt_of(choice: _Choice) -> Tensor | None:
    if choice.probability is None:
        return None
    return _blanked(doubt(choice.probability.reshape(1, -1)).view_as(choice.classes), choice.classes == 0)


def _blanked(values: Tensor, background: Tensor) -> Tensor:
    return values * (values >= _FAINT * background)


def _to_bytes(values: Tensor) -> Tensor:
    return values.mul_(255).round_().clamp_(0, 255).byte()
