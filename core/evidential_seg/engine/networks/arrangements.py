"""The plan's network, rearranged as the comparison methods need it."""

from torch import Tensor, nn

from evidential_seg.engine.networks import build_network
from evidential_seg.engine.networks.layers import (
    CONVOLUTION,
    TRANSPOSED,
    BranchedNet,
    Decoder,
    Encoder,
    Enlarge,
    normalised,
)
from evidential_seg.specs.plan import Network

_LINEAR = {2: "bilinear", 3: "trilinear"}
_SCALES = 4


class SideBySide(nn.ModuleList):
    """Separate networks on the same images. Outside training, only the first `predicting` of them run."""

    def __init__(self, networks: list[nn.Module], predicting: int) -> None:
        super().__init__(networks)
        self._predicting = predicting

    def forward(self, images: Tensor) -> list[Tensor]:
        networks = list(self)[: None if self.training else self._predicting]
        return [scores for network in networks for scores in network(images)]


class PyramidNet(nn.Module):
    """In training, the decoder's four finest levels each give scores, enlarged to the full size."""

    def __init__(self, spec: Network, channels: int, classes: int) -> None:
        super().__init__()
        dimensions = len(spec.strides[0])
        self.encoder, self.decoder = _halves(spec, channels)
        self.classifiers = nn.ModuleList(
            CONVOLUTION[dimensions](width, classes, 1) for width in spec.widths[:_SCALES]
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = self.encoder(images)
        if not self.training:
            return [self.classifiers[0](self.decoder(levels))]
        finest_first = reversed([levels[-1], *self.decoder.pyramid(levels)])
        full, *coarse = (
            last(features) for last, features in zip(self.classifiers, finest_first, strict=False)
        )
        return [full, *map(Enlarge(full.shape[2:], mode=_LINEAR[images.ndim - 2]), coarse)]


class ThreeWaysUp(BranchedNet):
    """Decoders that up-sample by transposed convolution, linearly and by repetition. The first predicts."""

    def __init__(self, spec: Network, channels: int, classes: int) -> None:
        dimensions = len(spec.strides[0])

        def decoder(mode: str) -> Decoder:
            _, stages = _halves(spec, channels)
            for stage, stride, fine, coarse in zip(
                stages, spec.strides, spec.widths, spec.widths[1:], strict=False
            ):
                if mode == "transposed":
                    stage.up = normalised(TRANSPOSED[dimensions](coarse, fine, stride, stride, bias=False))
                else:
                    narrow = normalised(CONVOLUTION[dimensions](coarse, fine, 1, bias=False))
                    stage.up = nn.Sequential(
                        narrow, Enlarge(scale_factor=tuple(map(float, stride)), mode=mode)
                    )
            return stages

        decoders = [decoder(mode) for mode in ("transposed", _LINEAR[dimensions], "nearest")]
        classifiers = [CONVOLUTION[dimensions](spec.widths[0], classes, 1) for _ in decoders]
        super().__init__(_halves(spec, channels)[0], decoders, classifiers)

    def forward(self, images: Tensor) -> list[Tensor]:
        if self.training:
            return super().forward(images)
        return [self.classifiers[0](self.branches[0](self.trunk(images)))]


def _halves(spec: Network, channels: int) -> tuple[Encoder, Decoder]:
    modules = list(build_network(spec, channels, classes=1, branches=1).modules())
    return (
        next(module for module in modules if isinstance(module, Encoder)),
        next(module for module in modules if isinstance(module, Decoder)),
    )
