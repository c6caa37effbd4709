"""The paper's 2-D network: a U-Net encoder with a full decoder for each branch."""

import torch
from torch import Tensor, nn

from evidential_seg.engine.networks.layers import BranchedNet, Decoder, Encoder, Enlarge, convolution_block
from evidential_seg.specs.plan import Network


def _double_block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        convolution_block(2, inputs, outputs, activation=nn.LeakyReLU),
        convolution_block(2, outputs, outputs, activation=nn.LeakyReLU),
    )


class _JoinSkip(nn.Module):
    def __init__(self, coarse_width: int, width: int) -> None:
        super().__init__()
        self.up = nn.Sequential(nn.Conv2d(coarse_width, width, 1), Enlarge(scale_factor=2, mode="bilinear"))
        self.refine = _double_block(2 * width, width)

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.refine(torch.cat([skip, self.up(coarse)], 1))


class UNet(BranchedNet):
    def __init__(self, spec: Network, channels: int, classes: int, branches: int) -> None:
        steps = list(zip(spec.widths, spec.widths[1:], strict=False))
        downs = [nn.Sequential(nn.MaxPool2d(2), _double_block(fine, coarse)) for fine, coarse in steps]
        super().__init__(
            Encoder([_double_block(channels, spec.widths[0]), *downs]),
            [Decoder(_JoinSkip(coarse, fine) for fine, coarse in steps) for _ in range(branches)],
            [nn.Conv2d(spec.widths[0], classes, 3, padding=1) for _ in range(branches)],
        )
