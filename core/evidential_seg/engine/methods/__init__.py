"""Learning methods. One trainer and one predictor serve them all through `Method`."""

from evidential_seg.engine.methods.base import Method
from evidential_seg.engine.methods.cps import CrossPseudoSupervision
from evidential_seg.engine.methods.cross_teaching import CrossTeaching
from evidential_seg.engine.methods.dcl import SemiDcl
from evidential_seg.engine.methods.etc import EtcNet, QuickEtcNet
from evidential_seg.engine.methods.ict import InterpolationConsistency
from evidential_seg.engine.methods.mc_net_plus import McNetPlus
from evidential_seg.engine.methods.mean_teacher import MeanTeacher
from evidential_seg.engine.methods.supervised import Supervised
from evidential_seg.engine.methods.ua_mt import UncertaintyAwareMeanTeacher
from evidential_seg.engine.methods.urpc import PyramidConsistency
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.request import Recipe

CLASSES: dict[str, type[Method]] = {
    "etc": EtcNet,
    "dcl": SemiDcl,
    "supervised": Supervised,
    "mean-teacher": MeanTeacher,
    "ua-mt": UncertaintyAwareMeanTeacher,
    "cps": CrossPseudoSupervision,
    "ict": InterpolationConsistency,
    "urpc": PyramidConsistency,
    "mc-net-plus": McNetPlus,
    "cross-teaching": CrossTeaching,
}
_AUTO_VARIANTS: dict[str, type[Method]] = {"etc": QuickEtcNet}


def method_class(name: str, recipe: Recipe) -> type[Method]:
    return (CLASSES | _AUTO_VARIANTS if recipe == "auto" else CLASSES)[name]


def build_method(plan: Plan, channels: int, classes: int) -> Method:
    """`classes` counts the background."""
    return method_class(plan.method, plan.recipe)(plan, channels, classes)
