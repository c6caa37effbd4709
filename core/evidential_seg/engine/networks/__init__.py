"""Networks that map (batch, channel, *space) to one (batch, class, *space) tensor of scores per branch."""

from torch import nn

from evidential_seg.engine.networks.slim import SlimNet
from evidential_seg.engine.networks.unet import UNet
from evidential_seg.engine.networks.vnet import VNet
from evidential_seg.specs.plan import Network


def build_network(spec: Network, channels: int, classes: int, branches: int) -> nn.Module:
    return {"slim": SlimNet, "unet": UNet, "vnet": VNet}[spec.kind](spec, channels, classes, branches)
