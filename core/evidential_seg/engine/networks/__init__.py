"""Networks that map (batch, channel, *space) to one (batch, class, *space) tensor of scores per branch."""

from torch import nn

from evidential_seg.engine.networks.layers import Encoder
from evidential_seg.engine.networks.slim import SlimNet
from evidential_seg.engine.networks.unet import UNet
from evidential_seg.engine.networks.vnet import VNet
from evidential_seg.specs.plan import Network


def build_network(spec: Network, channels: int, classes: int, branches: int) -> nn.Module:
    network = {"slim": SlimNet, "unet": UNet, "vnet": VNet}[spec.kind](spec, channels, classes, branches)
    if spec.dropout:
        encoder = next(module for module in network.modules() if isinstance(module, Encoder))
        for level in (-2, -1):
            encoder[level] = nn.Sequential(encoder[level], nn.Dropout(spec.dropout))
    return network
