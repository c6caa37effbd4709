"""Learning methods. One trainer and one predictor serve them all through `Method`."""

from evidential_seg.engine.methods.base import Method
from evidential_seg.engine.methods.etc import EtcNet, QuickEtcNet
from evidential_seg.specs.plan import Plan

_METHODS: dict[tuple[str, str], type[Method]] = {("etc", "paper"): EtcNet, ("etc", "auto"): QuickEtcNet}


def build_method(plan: Plan, channels: int, classes: int) -> Method:
    """`classes` counts the background."""
    return _METHODS[plan.method, plan.recipe](plan, channels, classes)
