"""Building blocks in two or three dimensions."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

CONVOLUTION: dict[int, Any] = {2: nn.Conv2d, 3: nn.Conv3d}
TRANSPOSED: dict[int, Any] = {2: nn.ConvTranspose2d, 3: nn.ConvTranspose3d}
NORM: dict[int, Any] = {2: nn.BatchNorm2d, 3: nn.BatchNorm3d}


def normalised(convolution: nn.Module, activation: type[nn.ReLU | nn.LeakyReLU] = nn.ReLU) -> nn.Sequential:
    """Follows a convolution with batch norm and an activation."""
    layer: Any = convolution
    norm = NORM[len(layer.kernel_size)](layer.out_channels)
    return nn.Sequential(convolution, norm, activation(inplace=True))


def convolution_block(
    dimensions: int,
    inputs: int,
    outputs: int,
    stride: int | Sequence[int] = 1,
    activation: type[nn.ReLU | nn.LeakyReLU] = nn.ReLU,
) -> nn.Sequential:
    return normalised(CONVOLUTION[dimensions](inputs, outputs, 3, stride, padding=1, bias=False), activation)


class Enlarge(nn.Upsample):
    def forward(self, features: Tensor) -> Tensor:
        # Autocast would up-sample in float32.
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features)


class Encoder(nn.ModuleList):
    """Runs its stages in turn and returns each one's features, finest first."""

    def forward(self, features: Tensor) -> list[Tensor]:
        levels = []
        for stage in self:
            features = stage(features)
            levels.append(features)
        return levels


class Decoder(nn.ModuleList):
    """Its stages, finest first, each take the coarser features and the encoder's at their own level."""

    def forward(self, levels: list[Tensor]) -> Tensor:
        return deque(self.pyramid(levels), maxlen=1).pop()

    def pyramid(self, levels: list[Tensor]) -> Iterator[Tensor]:
        """Each stage's features, coarsest first."""
        features = levels[-1]
        for stage, skip in zip(reversed(list(self)), reversed(levels[:-1]), strict=True):
            features = stage(features, skip)
            yield features


class AddSkip(nn.Module):
    def __init__(self, up: nn.Module, refine: nn.Module) -> None:
        super().__init__()
        self.up = up
        self.refine = refine

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.refine(self.up(coarse) + skip)


class BranchedNet(nn.Module):
    """A shared trunk whose features each branch turns into scores."""

    def __init__(
        self, trunk: nn.Module, branches: Sequence[nn.Module], classifiers: Sequence[nn.Module]
    ) -> None:
        super().__init__()
        self.trunk = trunk
        self.branches = nn.ModuleList(branches)
        self.classifiers = nn.ModuleList(classifiers)

    def forward(self, images: Tensor) -> list[Tensor]:
        shared = self.trunk(images)
        return [last(branch(shared)) for branch, last in zip(self.branches, self.classifiers, strict=True)]
