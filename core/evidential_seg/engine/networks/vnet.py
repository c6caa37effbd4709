"""The paper's 3-D network: a V-Net encoder with a full decoder for each branch."""

from torch import nn

from evidential_seg.engine.networks.layers import (
    CONVOLUTION,
    TRANSPOSED,
    AddSkip,
    BranchedNet,
    Decoder,
    Encoder,
    convolution_block,
    normalised,
)
from evidential_seg.specs.plan import Network


class VNet(BranchedNet):
    def __init__(self, spec: Network, channels: int, classes: int, branches: int) -> None:
        dimensions, widths = len(spec.strides[0]), spec.widths

        def blocks(level: int) -> nn.Sequential:
            width = widths[level]
            return nn.Sequential(
                *(convolution_block(dimensions, width, width) for _ in range(min(level + 1, 3)))
            )

        def down(level: int) -> nn.Module:
            stride = spec.strides[level]
            strided = CONVOLUTION[dimensions](widths[level], widths[level + 1], stride, stride, bias=False)
            return nn.Sequential(normalised(strided), blocks(level + 1))

        def up(level: int) -> nn.Module:
            stride = spec.strides[level]
            transposed = TRANSPOSED[dimensions](widths[level + 1], widths[level], stride, stride, bias=False)
            return AddSkip(normalised(transposed), blocks(level))

        levels = range(len(spec.strides))
        super().__init__(
            Encoder([convolution_block(dimensions, channels, widths[0]), *map(down, levels)]),
            [Decoder(map(up, levels)) for _ in range(branches)],
            [CONVOLUTION[dimensions](widths[0], classes, 1) for _ in range(branches)],
        )
