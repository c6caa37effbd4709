"""Choosing a device, and what it can do."""

import os
from dataclasses import dataclass

import psutil
import torch
from torch import nn

from evidential_seg.engine import ranks
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.wording import counted

PRECISION_NAMES = {torch.bfloat16: "bf16", torch.float16: "fp16", torch.float32: "fp32"}


@dataclass(frozen=True)
class Device:
    place: torch.device
    precision: torch.dtype
    name: str
    speed: float
    """Nominal, with 1 for two cores with bf16. A measured one would make plans differ by chance."""

    @property
    def is_cuda(self) -> bool:
        return self.place.type == "cuda"

    def __str__(self) -> str:
        return f"{self.name}, {PRECISION_NAMES[self.precision]}"

    def free_bytes(self) -> int:
        return torch.cuda.mem_get_info(self.place)[0] if self.is_cuda else psutil.virtual_memory().available

    def autocast(self) -> torch.autocast:
        # Cached casts would go stale inside a CUDA graph.
        reduced = self.precision != torch.float32
        return torch.autocast(
            self.place.type, self.precision if reduced else None, reduced, cache_enabled=False
        )

    def adopt(self, network: nn.Module, dimensions: int) -> None:
        """Moves a network here. Channels-last weights make every activation channels-last too."""
        layout = torch.channels_last if dimensions == 2 else torch.channels_last_3d
        network.to(self.place, memory_format=layout)  # type: ignore[call-overload]


def choose_device(name: str = "auto") -> Device:
    available = ["cpu"]
    available += ["mps"] * torch.backends.mps.is_available()
    available += [f"cuda:{index}" for index in range(torch.cuda.device_count())] * torch.cuda.is_available()
    if ranks.count() > 1 and name != "cpu":
        name = _own_gpu(name)
    if name == "auto":
        without_cuda = "mps" if "mps" in available else "cpu"
        name = "cuda" if "cuda:0" in available and _has_cuda_code() else without_cuda
    full_name = "cuda:0" if name == "cuda" else name
    if full_name not in available:
        raise UserError(
            f"torch cannot use a device {name!r} here.", f"Choose auto, or one of: {', '.join(available)}."
        )
    place = torch.device(full_name)
    if place.type == "cuda":
        return _cuda_device(place)
    if place.type == "mps":
        return Device(place, torch.float32, "Apple GPU", speed=1.5)
    return _cpu_device(place)


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU and MPS allocators raise a plain RuntimeError.
    by_text = "DefaultCPUAllocator" in str(error) or "out of memory" in str(error)
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and by_text)


def _has_cuda_code() -> bool:
    """torch calls a card available even if it is too old or too new for this build."""
    try:
        torch.ones(1, device="cuda:0").item()
    except RuntimeError as error:
        return "no kernel image" not in str(error)
    return True


def _own_gpu(name: str) -> str:
    wanted, present = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
    if name not in ("auto", "cuda"):
        raise UserError(
            f"Several processes cannot share the device {name!r}.",
            "Choose auto, and name the cards in CUDA_VISIBLE_DEVICES.",
        )
    if present < wanted:
        raise UserError(
            f"torch finds {present} CUDA devices here, and the job needs {wanted}.",
            "Ask for fewer GPUs, or choose the device cpu.",
        )
    return f"cuda:{os.environ['LOCAL_RANK']}"


def _cuda_device(place: torch.device) -> Device:
    torch.cuda.set_device(place)
    card = torch.cuda.get_device_properties(place)
    precision = torch.bfloat16 if card.major >= 8 else torch.float16 if card.major == 7 else torch.float32
    per_multiprocessor = {torch.bfloat16: 0.6, torch.float16: 0.25, torch.float32: 0.1}[precision]
    return Device(place, precision, card.name, speed=per_multiprocessor * card.multi_processor_count)


def _cpu_device(place: torch.device) -> Device:
    cores = torch.get_num_threads()
    # Emulated bf16 is slower than fp32.
    native = torch.cpu._is_avx512_bf16_supported()
    speed = (cores / 2) ** 0.75 * (1.0 if native else 0.35)
    precision = torch.bfloat16 if native else torch.float32
    return Device(place, precision, f"CPU with {counted(cores, 'thread')}", speed)
