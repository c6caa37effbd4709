"""Swin Transformer blocks (Liu et al., arXiv:2103.14030), on (batch, row, column, channel) tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BARRED = -1e4


class SwinStage(nn.Module):
    """Attention within windows, then within windows shifted by half their side. Takes a grid of any size."""

    def __init__(self, width: int, head_width: int, window: int) -> None:
        super().__init__()
        self._window = window
        self.blocks = nn.ModuleList(_Block(width, width // head_width, window) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        _, rows, columns, _ = tokens.shape
        side = self._window
        tokens = functional.pad(tokens, (0, 0, 0, -columns % side, 0, -rows % side))
        # Along an axis with one window, every token already sees every other.
        shifted = (side // 2 * (rows > side), side // 2 * (columns > side))
        for block, (up, left) in zip(self.blocks, ((0, 0), shifted), strict=True):
            barriers = None
            if up or left or tokens.shape[1:3] != (rows, columns):
                barriers = _barriers(rows, columns, up, left, side, tokens.device)
            rolled = tokens.roll((-up, -left), (1, 2)) if up or left else tokens
            rolled = _from_windows(block(_to_windows(rolled, side), barriers), rolled.shape, side)
            tokens = rolled.roll((up, left), (1, 2)) if up or left else rolled
        return tokens[:, :rows, :columns]


class _Block(nn.Module):
    offsets: Tensor

    def __init__(self, width: int, heads: int, side: int) -> None:
        super().__init__()
        self.project_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.project_out = nn.Linear(width, width)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.offset_bias = nn.Parameter(0.02 * torch.randn(heads, (2 * side - 1) ** 2))
        places = (torch.arange(side)[:, None] * (2 * side - 1) + torch.arange(side)).flatten()
        offsets = places[:, None] - places + places[-1]
        self.register_buffer("offsets", offsets.flatten(), persistent=False)

    def forward(self, windows: Tensor, barriers: Tensor | None) -> Tensor:
        """`windows` is (batch, window, token, channel)."""
        heads, tokens = len(self.offset_bias), windows.shape[2]
        projected = self.project_in(windows).unflatten(-1, (3, heads, -1))
        query, key, value = projected.permute(3, 0, 1, 4, 2, 5).contiguous().unbind()
        bias = self.offset_bias.index_select(1, self.offsets).view(heads, tokens, tokens)
        if barriers is not None:
            bias = bias + barriers
        attention = (query @ key.mT * query.shape[-1] ** -0.5 + bias.to(query.dtype)).softmax(-1)
        windows = windows + self.project_out((attention @ value).transpose(2, 3).flatten(3))
        return windows + self.perceptron(windows)


def _barriers(rows: int, columns: int, up: int, left: int, side: int, device: torch.device) -> Tensor:
    """(window, 1, token, token): parts tokens from the padding, and from those rolled round the edge."""

    def zones(size: int, shift: int) -> Tensor:
        places = torch.arange(size + -size % side, device=device)
        return ((places >= shift).long() + (places >= size).long()).roll(-shift)

    grid = 3 * zones(rows, up)[:, None] + zones(columns, left)
    zone = _to_windows(grid[None, :, :, None], side)[0]
    return (zone != zone.mT)[:, None] * _BARRED


def _to_windows(tokens: Tensor, side: int) -> Tensor:
    batch, rows, columns, width = tokens.shape
    tiles = tokens.reshape(batch, rows // side, side, columns // side, side, width)
    return tiles.transpose(2, 3).reshape(batch, -1, side * side, width)


def _from_windows(windows: Tensor, shape: torch.Size, side: int) -> Tensor:
    batch, rows, columns, width = shape
    return (
        windows.reshape(batch, rows // side, columns // side, side, side, width)
        .transpose(2, 3)
        .reshape(shape)
    )
