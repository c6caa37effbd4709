import pytest
import torch
from evidential_seg.engine.networks.attention import SwinStage
from evidential_seg.engine.networks.swin_unet import SwinUnet
from evidential_seg.specs.plan import Transformer


def attend_in_full(block, tokens, side, shifts):
    """All tokens at once, with no windows, rolling or padding."""
    places = torch.cartesian_prod(*map(torch.arange, tokens.shape[:2]))
    tokens, heads = tokens.flatten(0, 1), len(block.offset_bias)
    squares = (places - torch.tensor(shifts)) // side
    down, across = (places[:, None] - places + side - 1).clamp(0, 2 * side - 2).unbind(-1)
    bias = block.offset_bias[:, down * (2 * side - 1) + across]
    bias = bias.masked_fill((squares[:, None] != squares).any(-1), -torch.inf)
    query, key, value = block.project_in(tokens).unflatten(1, (3, heads, -1)).permute(1, 2, 0, 3)
    attended = torch.nn.functional.scaled_dot_product_attention(query, key, value, bias)
    tokens = tokens + block.project_out(attended.transpose(0, 1).flatten(1))
    return tokens + block.perceptron(tokens)


@pytest.mark.parametrize(("shape", "shifts"), [((8, 12), (2, 2)), ((7, 9), (2, 2)), ((3, 5), (0, 2))])
def test_a_stage_attends_within_plain_and_then_shifted_windows(shape, shifts):
    torch.manual_seed(0)
    stage, tokens = SwinStage(8, head_width=4, window=4), torch.randn(*shape, 8)
    expected = tokens
    for block, shift in zip(stage.blocks, [(0, 0), shifts], strict=True):
        torch.nn.init.normal_(block.offset_bias)
        expected = attend_in_full(block, expected, 4, shift).view_as(tokens)
    torch.testing.assert_close(stage(tokens[None])[0], expected)


def test_swin_unet_takes_any_size_and_any_number_of_channels():
    network = SwinUnet(Transformer(widths=(8, 16, 32), head_width=8, pixel_width=4), 5, 3, dropout=0)
    (scores,) = network(torch.randn(2, 5, 21, 38))
    assert scores.shape == (2, 3, 21, 38)
