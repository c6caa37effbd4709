"""A U-Net and a Swin-Unet side by side, as Semi-DCL and cross teaching train them."""

from torch import nn

from evidential_seg.engine.methods.softmax import SoftmaxMethod
from evidential_seg.engine.networks import build_network
from evidential_seg.engine.networks.arrangements import SideBySide
from evidential_seg.engine.networks.swin_unet import SwinUnet
from evidential_seg.specs.plan import Plan, Transformer

_SMALLEST_BATCH = 8
_PAPER_SLICE = (224, 224)
_PAPER_TRANSFORMER = Transformer(widths=(96, 192, 384, 768), pixel_width=96)


class CnnAndTransformer(SoftmaxMethod):
    footprint = 2.5

    @classmethod
    def adapt(cls, plan: Plan, classes: int) -> Plan:
        plan = super().adapt(plan, classes)
        return _as_published(plan) if plan.recipe == "paper" else _time_budgeted(plan)

    def make_network(self, channels: int) -> nn.Module:
        network, transformer = self.plan.network, self.plan.transformer or _PAPER_TRANSFORMER
        pair = [
            build_network(network, channels, self.classes, branches=1),
            SwinUnet(transformer, channels, self.classes, network.dropout),
        ]
        return SideBySide(pair, predicting=self.branch_count)


def _as_published(plan: Plan) -> Plan:
    preparation = plan.preparation
    if preparation.slice_shape:
        spacing = preparation.spacing[0] * preparation.slice_shape[0] / _PAPER_SLICE[0]
        preparation = preparation.changed(slice_shape=_PAPER_SLICE, spacing=(spacing, spacing))
    return plan.changed(
        preparation=preparation,
        transformer=_PAPER_TRANSFORMER,
        patch=_PAPER_SLICE,
        window=_PAPER_SLICE,
        window_stride=tuple(side // 2 for side in _PAPER_SLICE),
        optimiser=plan.optimiser.changed(learning_rate=0.01),
    )


def _time_budgeted(plan: Plan) -> Plan:
    width = 2 * plan.network.widths[0]
    return plan.changed(
        transformer=Transformer(
            widths=(width, 2 * width, 4 * width), window=4, head_width=16, pixel_width=width // 2
        ),
        optimiser=plan.optimiser.changed(learning_rate=3e-3),
        # A patch costs about three times as much as the planner reckons, and steps count most.
        batch=max(plan.batch // 4 * 2, min(plan.batch, _SMALLEST_BATCH)),
    )
