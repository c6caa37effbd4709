"""The command and the environment that run a job's engine on one machine."""

import os
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.version import VERSION

LAUNCH_FILE = "launch.json"
MEETINGS = "ranks"
_JOIN_SECONDS = 3600

_ENVIRONMENT_DEFAULTS = {
    # glibc would hand large buffers back to the system after each step, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": "2147483648",
    "MALLOC_TRIM_THRESHOLD_": "4294967296",
    # Threads that spin while they wait make a step 20 times slower as soon as a viewer wants a core too.
    "GOMP_SPINCOUNT": "3000",
    "KMP_BLOCKTIME": "0",
    "PYTORCH_ENABLE_MPS_FALLBACK": "1",
    "PYTHONFAULTHANDLER": "1",
    "PYTHONIOENCODING": "utf-8",
}


class Launch(Spec):
    """One start of a job, which every machine that takes part must see alike."""

    gpus: int
    """On each machine."""
    nodes: int
    name: str = Field(default_factory=lambda: f"evseg-{uuid.uuid4().hex[:12]}", pattern=r"^[\w-]+$")

    @property
    def is_shared(self) -> bool:
        return self.gpus * self.nodes > 1

    def command(self, python: str | Path, folder: Path, attempt: int = 0) -> list[str]:
        # -P keeps a stray .py file in the working folder from being imported.
        run_module = [str(python), "-P", "-m"]
        worker = [*run_module, "evidential_seg.worker", str(folder), VERSION]
        if not self.is_shared:
            return worker
        # The ranks find each other through files. torchrun's own server would listen to anyone.
        meeting = folder / MEETINGS / f"{self.name}-{attempt}"
        torchrun = [
            f"--nnodes={self.nodes}",
            f"--nproc-per-node={self.gpus}",
            "--rdzv-backend=c10d",
            f"--rdzv-id={self.name}",
            f"--rdzv-endpoint={meeting}.torchrun",
            f"--rdzv-conf=store_type=file,join_timeout={_JOIN_SECONDS}",
            "--no-python",
        ]
        return [*run_module, "torch.distributed.run", *torchrun, *worker, str(meeting)]

    def environment(self, inherited: Mapping[str, str] | None = None) -> dict[str, str]:
        defaults = dict(_ENVIRONMENT_DEFAULTS)
        if self.is_shared:
            cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
            defaults["OMP_NUM_THREADS"] = str(max(cores // self.gpus, 1))  # torchrun would allow one.
            defaults["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
            if self.nodes == 1 and sys.platform == "linux":
                defaults |= {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
        return {**defaults, **(os.environ if inherited is None else inherited)}
