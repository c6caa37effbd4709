"""A recipe's plan, completed with what the annotations show."""

import dataclasses

from evidential_seg.engine.methods import method_class
from evidential_seg.engine.planning import fingerprint
from evidential_seg.engine.planning.auto_recipe import auto_plan
from evidential_seg.engine.planning.cohort import Cohort
from evidential_seg.engine.planning.geometry import Geometry
from evidential_seg.engine.planning.mirroring import allows_mirroring
from evidential_seg.engine.planning.paper_recipe import paper_plan
from evidential_seg.engine.planning.resources import Resources
from evidential_seg.specs.methods import method_spec
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.request import TrainRequest

# Hounsfield units are calibrated, and a few tens of them tell one organ from the next.
_CT_VARIETY = 0.3


def make_plan(request: TrainRequest, cohort: Cohort, classes: int, resources: Resources) -> Plan:
    """`classes` counts the background."""
    method, overrides = method_class(request.method, request.recipe), request.overrides
    if method_spec(request.method).slices_only:
        overrides = overrides.model_copy(update={"dimensions": 2})
    geometry = Geometry.of(cohort, overrides)
    resources = dataclasses.replace(resources, free_bytes=resources.free_bytes / method.footprint)
    is_auto = request.recipe == "auto"
    plan = (auto_plan if is_auto else paper_plan)(request, geometry, classes, resources)
    plan = method.adapt(plan.changed(without=overrides.without), classes)
    single_piece = fingerprint.single_piece_classes(cohort.prints)
    if plan.pseudo_labels:
        complete = {index for each in cohort.prints if each.complete for index in each.structures}
        # What comes in pieces, such as a lesion, is missed more often than overdrawn.
        cautious = plan.pseudo_labels.cautious and complete == set(single_piece)
        rules = {"drop_strays": fingerprint.is_compact(cohort.prints), "cautious": cautious}
        plan = plan.changed(pseudo_labels=plan.pseudo_labels.changed(**rules))
    drawn = [each for each in cohort.prints if each.structures]
    ct_windows = fingerprint.ct_windows(drawn, request.overrides.modality)
    preparation = {
        # Rounded, so that noise in the headers does not make a new cache.
        "spacing": tuple(float(f"{mm:.4g}") for mm in plan.preparation.spacing),
        "ct_windows": ct_windows,
        "slice_axis": geometry.slice_axis,
    }
    augmentation = plan.augmentation.changed(mirror=geometry.has_sideways_axis and allows_mirroring(drawn))
    if all(ct_windows):
        augmentation = augmentation.changed(intensity=_CT_VARIETY * augmentation.intensity)
    return plan.model_copy(
        update={
            "preparation": plan.preparation.model_copy(update=preparation),
            "augmentation": augmentation,
            "unlabelled_batch": plan.batch // 2 if cohort.unlabelled else 0,
            "single_piece_classes": single_piece if is_auto else (),
            "constant_classes": fingerprint.constant_classes(cohort.prints),
        }
    )
