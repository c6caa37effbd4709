"""Swin-Unet (Cao et al., arXiv:2105.05537): a U of transformer stages, for slices of any size."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from evidential_seg.engine.networks.attention import SwinStage
from evidential_seg.engine.networks.layers import Decoder, Encoder
from evidential_seg.specs.plan import Transformer


class _Gather(nn.Module):
    """Makes one token of each square of them."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self._side = side

    def forward(self, tokens: Tensor) -> Tensor:
        squares = tokens.unflatten(2, (-1, self._side)).unflatten(1, (-1, self._side))
        return squares.transpose(2, 3).flatten(3)


class _Expand(nn.Module):
    """Makes a square of tokens of each one."""

    def __init__(self, side: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self._side = side
        self.widen = nn.Linear(inputs, side * side * outputs, bias=False)
        self.norm = nn.LayerNorm(outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        squares = self.widen(tokens).unflatten(3, (self._side, self._side, -1))
        return self.norm(squares.transpose(2, 3).flatten(3, 4).flatten(1, 2))


class _JoinSkip(nn.Module):
    def __init__(self, coarse_width: int, width: int, refine: nn.Module) -> None:
        super().__init__()
        self.up = _Expand(2, coarse_width, width)
        self.refine = nn.Sequential(nn.Linear(2 * width, width), refine)

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.refine(torch.cat([self.up(coarse), skip], 3))


class SwinUnet(nn.Module):
    def __init__(self, spec: Transformer, channels: int, classes: int, dropout: float) -> None:
        super().__init__()
        finest, coarsest, steps = spec.widths[0], spec.widths[-1], list(pairwise(spec.widths))

        def stage(width: int) -> nn.Module:
            return SwinStage(width, spec.head_width, spec.window)

        def down(fine: int, coarse: int) -> nn.Sequential:
            merge = nn.Linear(4 * fine, coarse, bias=False)
            return nn.Sequential(_Gather(2), nn.LayerNorm(4 * fine), merge, stage(coarse))

        embed = nn.Linear(channels * spec.token**2, finest)
        first = nn.Sequential(_Gather(spec.token), embed, nn.LayerNorm(finest), stage(finest))
        levels = [first, *(down(*widths) for widths in steps)]
        levels[-1].append(nn.LayerNorm(coarsest))
        for level in levels[-2:]:
            level.append(nn.Dropout(dropout))
        self._unit = spec.token << len(steps)
        self.encoder = Encoder(levels)
        self.decoder = Decoder(_JoinSkip(coarse, fine, stage(fine)) for fine, coarse in steps)
        self.to_pixels = nn.Sequential(nn.LayerNorm(finest), _Expand(spec.token, finest, spec.pixel_width))
        self.classifiers = nn.ModuleList([nn.Linear(spec.pixel_width, classes)])
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def forward(self, images: Tensor) -> list[Tensor]:
        rows, columns = images.shape[2:]
        pixels = nn.functional.pad(images, (0, -columns % self._unit, 0, -rows % self._unit)).movedim(1, 3)
        scores = self.classifiers[0](self.to_pixels(self.decoder(self.encoder(pixels))))
        return [scores[:, :rows, :columns].movedim(3, 1)]
