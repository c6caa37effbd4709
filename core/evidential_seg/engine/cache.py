"""Prepared scans and labels on disk, read back by memory map."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from evidential_seg.engine.job import Case, Labels
from evidential_seg.engine.preparation import Frame, prepare_image, prepare_labels
from evidential_seg.engine.tensor_files import save_tensors
from evidential_seg.specs.plan import Preparation
from evidential_seg.specs.version import VERSION


def cache_name(*parts: str) -> str:
    return hashlib.sha256("\0".join((VERSION, *parts)).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class PreparedCache:
    root: Path
    preparation: Preparation

    @property
    def folder(self) -> Path:
        return self.root / f"prepared-{cache_name(self.preparation.model_dump_json())}"

    def frame(self, case: Case) -> Frame:
        return Frame.of(self.preparation, case.shape, case.spacing)

    def image(self, case: Case) -> Tensor:
        return self._fetch(
            case.key, "image", lambda: prepare_image(case.load(), self.frame(case), self.preparation)
        )

    def labels(self, case: Case, labels: Labels) -> np.ndarray:
        return self._fetch(
            case.key, labels.key, lambda: prepare_labels(labels.load(), self.frame(case))
        ).numpy()

    def _fetch(self, case_key: str, part: str, compute: Callable[[], torch.Tensor]) -> Tensor:
        # Unlike NumPy's, this memory map holds no file open, so a thousand cases fit in the usual limit.
        path = self.folder / f"{cache_name(case_key, part)}.safetensors"
        try:
            return load_file(path)["values"]
        except (FileNotFoundError, SafetensorError):
            save_tensors(path, {"values": compute()})
            return load_file(path)["values"]
