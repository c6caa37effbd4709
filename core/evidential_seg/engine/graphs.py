"""Replaying a training step as a CUDA graph.

A step is about a thousand short kernels, and launching them one by one takes longer than running them.
"""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

# Calls that run as usual first, so that cuDNN has picked its kernels and the optimiser has its state.
_WARM_UP_CALLS = 3
# The host prepares this many steps ahead and no more, or the clock and Stop would lag.
_CALLS_IN_FLIGHT = 4


class GraphedCall:
    """Calls `function` with host tensors moved to `place`. With `record`, their shapes must never change."""

    def __init__(self, function: Callable[..., None], place: torch.device, record: bool) -> None:
        self._function = function
        self._place = place
        self._record = record
        self._calls = 0
        self._inputs: list[Tensor] = []
        self._graph: torch.cuda.CUDAGraph | None = None
        self._in_flight: deque[torch.cuda.Event] = deque()

    def __call__(self, *tensors: Tensor) -> None:
        if not self._record:
            self._function(*(tensor.to(self._place, non_blocking=tensor.is_pinned()) for tensor in tensors))
            return
        self._inputs = self._inputs or [torch.empty_like(tensor, device=self._place) for tensor in tensors]
        for static, tensor in zip(self._inputs, tensors, strict=True):
            static.copy_(tensor, non_blocking=True)
        self._calls += 1
        if self._calls <= _WARM_UP_CALLS:
            self._warm_up()
        else:
            self._replay()

    def _call_with_fastest_kernels(self) -> None:
        # Only here: prediction meets too many shapes to time the kernels for each.
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            self._function(*self._inputs)

    def _warm_up(self) -> None:
        # Recording happens on a side stream, and autograd ties its work to the stream that it first saw.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._call_with_fastest_kernels()
        torch.cuda.current_stream().wait_stream(stream)

    def _replay(self) -> None:
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):
                self._call_with_fastest_kernels()
        self._graph.replay()
        self._in_flight.append(torch.cuda.current_stream().record_event())
        if len(self._in_flight) > _CALLS_IN_FLIGHT:
            self._in_flight.popleft().synchronize()
