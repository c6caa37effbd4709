"""A recipe's plan, completed with what the annotations show."""

import dataclasses

from evidential_seg.engine.methods import method_class
from evidential_seg.engine.planning import fingerprint
from evidential_seg.engine.planning.auto_recipe import auto_plan
from evidential_seg.engine.planning.cohort import Cohort
from evidential_seg.engine.planning.geometry import Geometry
from evidential_seg.engine.planning.paper_recipe import paper_plan
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.request import TrainRequest


def make_plan(request: TrainRequest, cohort: Cohort, classes: int, resources: Resources) -> Plan:
    """`classes` counts the background."""
    method, overrides = method_class(request.method, request.recipe), request.overrides
    if method_spec(request.method).slices_only:
        overrides = overrides.model_copy(update={"dimensions": 2})
    geometry = Geometry.of(cohort, overrides)
    resources = dataclasses.replace(resources, free_bytes=resources.free_bytes / method.footprint)
    is_auto = request.recipe == "auto"
    plan = (auto_plan if is_auto else paper_plan)(request, geometry, classes, resources)
    plan = method.adapt(plan, classes)
    drawn = [each for each in cohort.prints if each.structures]
    preparation = {
        # Rounded, so that noise in the headers does not make a new cache.
        "spacing": tuple(float(f"{mm:.4g}") for mm in plan.preparation.spacing),
        "ct_windows": fingerprint.ct_windows(drawn, request.overrides.modality),
        "slice_axis": geometry.slice_axis,
    }
    mirror = geometry.has_sideways_axis and fingerprint.allows_mirroring(drawn)
    return plan.model_copy(
        update={
            "preparation": plan.preparation.model_copy(update=preparation),
            "augmentation": plan.augmentation.model_copy(update={"mirror": mirror}),
            "unlabelled_batch": plan.batch // 2 if cohort.unlabelled else 0,
            "without": overrides.without,
            "single_piece_classes": fingerprint.single_piece_classes(cohort.prints) if is_auto else (),
            "constant_classes": fingerprint.constant_classes(cohort.prints),
        }
    )
