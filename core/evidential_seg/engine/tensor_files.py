"""Writing safetensors files."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from evidential_seg.specs.atomic import atomic_path


def save_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    # Written by us, so that a full disk is an OSError and the file gets the user's usual permissions.
    with atomic_path(path) as partial:
        partial.write_bytes(
            save({name: value.cpu().contiguous() for name, value in tensors.items()}, metadata)
        )
