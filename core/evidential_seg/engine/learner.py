"""One optimisation step, and all the state that it changes."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor

from evidential_seg.engine import ranks
from evidential_seg.engine.augmentation import augment
from evidential_seg.engine.batch import Crops
from evidential_seg.engine.device import Device
from evidential_seg.engine.graphs import GraphedCall
from evidential_seg.engine.joined_step import across_ranks
from evidential_seg.engine.methods import Method
from evidential_seg.engine.objective import Objective
from evidential_seg.engine.optimisers import build_optimiser, learning_rate

_LARGEST_GRADIENT_NORM = 2.0


class Learner:
    """The step never waits for the device, so on a single CUDA device it is replayed as one graph."""

    def __init__(self, method: Method, device: Device) -> None:
        device.adopt(method, method.plan.dimensions)
        self.method = method.train()
        self.average = copy.deepcopy(method).eval().requires_grad_(False)
        """The moving average of the weights: the model that is saved, and the teacher."""
        self._objective = across_ranks(Objective(method, self.average, device.autocast))
        self._device = device
        self._learning_rate = torch.zeros((), device=device.place)
        self._optimiser = build_optimiser(method.parameters(), method.plan.optimiser, self._learning_rate)
        scaled = device.precision == torch.float16
        self._scaler = torch.amp.GradScaler(device.place.type, init_scale=1024.0, enabled=scaled)
        self._weight_names = list(method.step_weights(0, 0.0))
        self._averaged, self._trained = (
            [value for value in module.state_dict().values() if value.is_floating_point()]
            for module in (self.average, method)
        )
        self._loss_sums: dict[str, Tensor] = {}
        self._steps_summed = 0
        record = device.is_cuda and not scaled and ranks.count() == 1
        self._update = GraphedCall(self._run, device.place, record)

    def step(self, crops: Crops, step: int, fraction: float) -> None:
        settings = self.method.plan.optimiser
        # Early weights are soon worthless, so the average forgets faster at first.
        forgetting = 1 / min(settings.average_steps, 1 + step / 10)
        weights = self.method.step_weights(step, fraction).values()
        scalars = torch.tensor([learning_rate(settings, fraction), forgetting, *weights])
        self._update(scalars.pin_memory() if self._device.is_cuda else scalars, *crops)
        self._steps_summed += 1

    def take_losses(self) -> dict[str, float]:
        """Means since the last call. Waits for the device."""
        means = {
            name: total.item() / self._steps_summed
            for name, total in self._loss_sums.items()
            if self._steps_summed
        }
        for total in self._loss_sums.values():
            total.zero_()
        self._steps_summed = 0
        return means

    def is_finite(self) -> bool:
        return bool(torch.stack([value.sum() for value in self._averaged]).isfinite().all())

    def state(self) -> dict[str, Tensor]:
        state = {f"method/{name}": value for name, value in self.method.state_dict().items()}
        state |= {f"average/{name}": value for name, value in self.average.state_dict().items()}
        for index, slots in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{index}/{name}": value for name, value in slots.items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {
                name.removeprefix(prefix): value for name, value in state.items() if name.startswith(prefix)
            }

        self.method.load_state_dict(under("method/"))
        self.average.load_state_dict(under("average/"))
        for index, parameter in enumerate(self.method.parameters()):
            # A fused optimiser pairs memory element by element, so each slot takes its parameter's layout.
            self._optimiser.state[parameter] = {
                name: torch.empty_like(parameter).copy_(value)
                if value.ndim
                else value.to(parameter.device, copy=True)
                for name, value in under(f"optimiser/{index}/").items()
            }

    def _run(self, scalars: Tensor, *crops: Tensor) -> None:
        rate, forgetting, *weights = scalars.unbind()
        self._learning_rate.copy_(rate)
        batch = augment(Crops(*crops), self.method.plan)
        losses = self._objective(batch, dict(zip(self._weight_names, weights, strict=True)))
        self._optimiser.zero_grad()
        self._scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        if self.method.plan.optimiser.kind != "sgd":
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(self.method.parameters(), _LARGEST_GRADIENT_NORM, foreach=True)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        with torch.no_grad():
            change = torch._foreach_sub(self._trained, self._averaged)
            torch._foreach_mul_(change, forgetting)
            torch._foreach_add_(self._averaged, change)
            for name, loss in losses.items():
                self._loss_sums.setdefault(name, torch.zeros_like(loss)).add_(loss)
