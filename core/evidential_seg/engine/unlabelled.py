"""The unlabelled scans that training draws from.

They are read, prepared and labelled one at a time between steps, so a large cohort delays no start.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from evidential_seg.engine.cache import PreparedCache
from evidential_seg.engine.device import Device
from evidential_seg.engine.drift import Drift
from evidential_seg.engine.job import Case
from evidential_seg.engine.methods import Method
from evidential_seg.engine.pieces import drop_strays, keep_largest_pieces
from evidential_seg.engine.resampling import box_shape, split, whole
from evidential_seg.engine.sampling import Example
from evidential_seg.engine.windows import blended_scores, block_voxels, window_voxels
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.errors import UserError

# Pseudo-labels stay in memory, at two bytes a voxel. Past this the oldest make way.
_MOST_VOXELS = 300_000_000
# The first few come at once: a pool of one scan would be learnt by heart.
_HEAD_START_STEPS = 40


def label_prepared(
    teacher: Method, image: torch.Tensor, device: Device, judge: Callable[[torch.Tensor], torch.Tensor]
) -> np.ndarray:
    """`judge` turns the teacher's output into one score for each class."""
    labels = np.empty(image.shape[1:], np.int16)
    for box in split(whole(labels.shape), block_voxels(teacher)):
        scores = judge(blended_scores(teacher, image, box, device))
        labels[box] = scores.max(0).indices.short().view(box_shape(box)).cpu().numpy()
    return labels


class UnlabelledPool:
    def __init__(
        self,
        cases: Sequence[Case],
        cache: PreparedCache,
        teacher: Method,
        device: Device,
        single_piece_classes: set[int],
        leave_out: Callable[[Case, UserError], None],
    ) -> None:
        self.examples: list[Example] = []
        self.seen: set[str] = set()
        self._waiting = deque(cases)
        self._by_name: dict[str, Example] = {}
        self._cache = cache
        self._teacher = teacher
        self._device = device
        self._single_piece_classes = single_piece_classes
        self._leave_out = leave_out
        plan = teacher.plan
        self._drift = Drift(bool(plan.pseudo_labels and plan.pseudo_labels.cautious))
        self._credit_per_step = (
            plan.batch * math.prod(plan.patch) * (plan.pseudo_labels.effort if plan.pseudo_labels else 0)
        )
        self._credit = _HEAD_START_STEPS * self._credit_per_step

    def advance(self, fraction: float) -> None:
        """Does one step's share of the work. It is counted in voxels, not seconds, so that runs repeat."""
        settings = self._teacher.plan.pseudo_labels
        if settings is None:
            if self._waiting:
                self._admit(self._waiting.popleft())
        elif fraction >= settings.start:
            self._credit += self._credit_per_step
            if self._waiting and self._credit > 0:
                case = self._waiting.popleft()
                self._credit -= window_voxels(self._teacher.plan, self._cache.frame(case).shape)
                if self._admit(case):
                    self._waiting.append(case)

    def _admit(self, case: Case) -> bool:
        try:
            image = self._cache.image(case)
        except UserError as error:
            self._leave_out(case, error)
            return False
        labels = self._pseudo_labels(case, image) if self._teacher.plan.pseudo_labels else None
        self._by_name.pop(case.name, None)
        if labels is None or self._is_plausible(labels):
            self._by_name[case.name] = Example(image.numpy(), labels)
            self.seen.add(case.name)
            if labels is not None:
                self._drift.note(case.name, labels)
        held = sum(example.labels.size for example in self._by_name.values() if example.labels is not None)
        while held > _MOST_VOXELS and len(self._by_name) > 1:
            held -= self._by_name.pop(next(iter(self._by_name))).image[0].size
        self.examples = list(self._by_name.values())
        return True

    def _pseudo_labels(self, case: Case, image: torch.Tensor) -> np.ndarray:
        judge = partial(self._teacher.pseudo_label_scores, cautious=self._drift.calls_for_caution(case.name))
        labels = label_prepared(self._teacher, image, self._device, judge)
        keep_largest_pieces(labels, self._single_piece_classes)
        if (settings := self._teacher.plan.pseudo_labels) and settings.drop_strays:
            drop_strays(labels)
        if case.labels is not None:
            drawn = self._cache.labels(case, case.labels)
            may_be_newer_class = (drawn == 0) & np.isin(labels, list(case.labels.uncovered))
            labels = np.where((drawn == UNKNOWN) | may_be_newer_class, labels, drawn)
        return labels

    def _is_plausible(self, labels: np.ndarray) -> bool:
        """Training on a scan where the teacher missed a structure would teach the miss."""
        return all((labels == index).any() for index in self._teacher.plan.constant_classes)
