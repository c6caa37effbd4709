"""The processes that share one job under torchrun. In a lone process, all of this costs nothing.

Every rank must make the same calls in the same order. Only numbers and JSON travel, never a pickle.
"""

import json
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

T = TypeVar("T")

# A rank may wait for another's whole share of the cases. torchrun notices a dead one much sooner.
_PATIENCE = timedelta(hours=2)


def join(meeting_point: Path, rank: int, count: int) -> None:
    """`meeting_point` is a new file that every rank can reach."""
    # Host tensors always go by gloo, so that agreeing on something never waits for a GPU.
    backend = (
        "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and distributed.is_nccl_available() else "gloo"
    )
    store = distributed.FileStore(str(meeting_point), count)
    distributed.init_process_group(backend, store=store, rank=rank, world_size=count, timeout=_PATIENCE)


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def index() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def leads() -> bool:
    """The leader makes the decisions and writes the run's files."""
    return index() == 0


def share(items: Sequence[T]) -> list[T]:
    """This rank's part of a list that all ranks hold."""
    return list(items[index() :: count()])


def totals(*numbers: float) -> list[float]:
    """Each number, summed over the ranks."""
    if count() == 1:
        return list(numbers)
    sums = torch.tensor(numbers, dtype=torch.float64)
    distributed.all_reduce(sums)
    return sums.tolist()


def wait_for_all() -> None:
    totals(0)


def from_leader(value: Any) -> Any:
    """The leader's `value`, which JSON must be able to hold."""
    if count() == 1:
        return value
    text = json.dumps(value).encode()
    (size,) = totals(len(text) * leads())
    message = bytearray(text if leads() else int(size))
    distributed.broadcast(torch.frombuffer(message, dtype=torch.uint8), 0)
    return json.loads(message)


def joined_sum(part: Tensor) -> Tensor:
    """Turns a sum over this rank's batch into the sum over all ranks' batches. Gradients flow through it.

    A loss needs this wherever it divides by such a sum. A plain mean over the batch does not.
    """
    return part if count() == 1 else _JoinedSum.apply(part)


def joined_mean(part: Tensor) -> Tensor:
    """What to divide a sum over this rank's batch by, if `part` counts its terms."""
    return part if count() == 1 else joined_sum(part) / count()


class _JoinedSum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, part: Tensor) -> Tensor:
        total = part.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _JoinedSum.apply(gradient)
