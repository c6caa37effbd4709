"""The default network: one light encoder and decoder, with a small head for each branch.

Steps count most in a short run, so there is little work at full resolution, and no transposed
convolution, which is slow on a CPU.
"""

from torch import Tensor, nn

from evidential_seg.engine.networks.layers import (
    CONVOLUTION,
    AddSkip,
    BranchedNet,
    Decoder,
    Encoder,
    Enlarge,
    convolution_block,
)
from evidential_seg.specs.plan import Network


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class SlimNet(BranchedNet):
    def __init__(self, spec: Network, channels: int, classes: int, branches: int) -> None:
        dimensions, widths = len(spec.strides[0]), spec.widths
        pointwise = CONVOLUTION[dimensions]

        def down(level: int) -> nn.Module:
            width = widths[level + 1]
            return nn.Sequential(
                convolution_block(dimensions, widths[level], width, spec.strides[level]),
                *(_Residual(convolution_block(dimensions, width, width)) for _ in range(spec.depth)),
            )

        def up(level: int) -> nn.Module:
            width = widths[level]
            narrow = pointwise(widths[level + 1], width, 1, bias=False)
            enlarge = Enlarge(scale_factor=tuple(map(float, spec.strides[level])))
            return AddSkip(nn.Sequential(narrow, enlarge), convolution_block(dimensions, width, width))

        levels, width = range(len(spec.strides)), widths[0]
        encoder = Encoder([convolution_block(dimensions, channels, width), *map(down, levels)])
        super().__init__(
            nn.Sequential(encoder, Decoder(map(up, levels))),
            [nn.Sequential(pointwise(width, width, 1), nn.ReLU(inplace=True)) for _ in range(branches)],
            [pointwise(width, classes, 1) for _ in range(branches)],
        )
