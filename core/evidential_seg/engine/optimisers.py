"""The optimisers and their schedules."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from evidential_seg.specs.plan import Optimiser

_MOMENTUM = 0.9
_FEWEST_INPUTS = 8
# The Newton-Schulz polynomial of Jordan et al. (2024). It takes singular values to between 0.7 and 1.2.
_POLYNOMIAL = (3.4445, -4.775, 2.0315)
_ITERATIONS = 4
# AdamW's updates are about this large, so one rate and one decay serve both (Liu et al., arXiv:2502.16982).
_UPDATE_RMS = 0.2


def learning_rate(settings: Optimiser, fraction: float) -> float:
    if settings.kind == "sgd":
        return settings.learning_rate * (1 - fraction) ** 0.9
    return settings.learning_rate * min(0.05 + fraction / 0.03, 1.0, (1 - fraction) / 0.5)


def build_optimiser(parameters: Iterable[Tensor], settings: Optimiser, rate: Tensor) -> torch.optim.Optimizer:
    """`rate` lies on the device, and is changed in place."""
    shared: dict[str, Any] = {"lr": rate, "weight_decay": settings.weight_decay, "fused": True}
    if settings.kind == "sgd":
        return torch.optim.SGD(parameters, momentum=0.9, **shared)
    kind = Muon if settings.kind == "muon" else torch.optim.AdamW
    return kind(parameters, betas=(0.9, 0.99), capturable=rate.is_cuda, **shared)


class Muon(torch.optim.AdamW):
    """Steps along the orthogonalised momentum for hidden convolutions, and by AdamW for all else.

    torch's own Muon needs 2.9 and takes only matrices.
    """

    def __init__(self, parameters: Iterable[Tensor], **settings: Any) -> None:
        super().__init__(parameters, **settings)
        # Makes the fp16 scaler skip an overflowed step itself, and not leave that to AdamW's kernel.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        rate, everything = group["lr"], group["params"]
        for weight in filter(_is_hidden_convolution, everything):
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            # With channels last, this is a view.
            filters = weight.grad.lerp(momentum, _MOMENTUM).movedim(1, -1)
            update = orthogonalise(filters.flatten(1)).view(filters.shape).movedim(-1, 1)
            size = _UPDATE_RMS * max(len(filters), filters[0].numel()) ** 0.5
            weight.addcmul_(update.add_(weight, alpha=group["weight_decay"] / size), rate, value=-size)
        group["params"] = [weight for weight in everything if not _is_hidden_convolution(weight)]
        super().step()
        group["params"] = everything


def orthogonalise(matrix: Tensor) -> Tensor:
    """Brings its singular values near 1. Iterating on the Gram matrix spares all but two large products."""
    linear, cubic, quintic = _POLYNOMIAL
    gram = matrix @ matrix.T
    scale = (gram.diagonal().sum() + 1e-20).rsqrt()
    identity = torch.eye(len(gram), device=gram.device)
    gram, product = gram * scale.square(), identity * scale
    for _ in range(_ITERATIONS):
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic).add_(identity, alpha=linear)
        gram, product = factor @ gram @ factor, factor @ product
    return product @ matrix


def _is_hidden_convolution(weight: Tensor) -> bool:
    return weight.ndim > 3 and weight.shape[2] > 1 and weight.shape[1] >= _FEWEST_INPUTS
