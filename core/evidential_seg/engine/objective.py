"""A training step's passes and losses as one `forward`, which DistributedDataParallel can wrap."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial

import torch
from torch import Tensor, nn

from evidential_seg.engine.batch import Batch
from evidential_seg.engine.methods.base import Method, Step

Autocast = Callable[[], AbstractContextManager[object]]


class Objective(nn.Module):
    """Its parameters are the method's, and not the average's."""

    def __init__(self, method: Method, average: Method, autocast: Autocast) -> None:
        super().__init__()
        self.method = method
        self._student = partial(_scores, method, autocast)
        self._teacher = partial(_scores_with_dropout, average, autocast)

    def forward(self, batch: Batch, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return self.method.step_losses(Step(batch, weights, self._student, self._teacher))


def _scores(method: Method, autocast: Autocast, images: Tensor) -> Tensor:
    with autocast():
        return method(images)


@torch.no_grad()
def _scores_with_dropout(average: Method, autocast: Autocast, images: Tensor) -> Tensor:
    dropouts = nn.ModuleList(module for module in average.modules() if isinstance(module, nn.Dropout))
    dropouts.train()
    scores = _scores(average, autocast, images)
    dropouts.eval()
    return scores
