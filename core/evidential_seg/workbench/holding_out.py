"""Setting patients aside for validation, and saying what follows from it."""

from collections.abc import Sequence

from evidential_seg.project.patients import Patient
from evidential_seg.project.store import Store
from evidential_seg.review.likeness import shuffled
from evidential_seg.review.validation import true_masks
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice


class SetAside(Spec):
    patients: tuple[Patient, ...]
    """Those that this call set aside. Show them: the grouping may be wrong."""
    notices: tuple[Notice, ...]


def set_aside(store: Store, names: Sequence[str], patients: int) -> SetAside:
    if bool(names) == bool(patients) or patients < 0:
        raise UserError("It is not clear what to set aside.", "Give either cases or a number of patients.")
    store.cases.refresh()
    added = store.validation.add(names or _at_random(store, patients))
    cases = {name for patient in added for name in patient.cases}
    notices = [
        Notice(case=name, text=f"It cannot be scored yet. {why}")
        for name, why in true_masks(store)[1].items()
        if name in cases
    ]
    run = store.runs.current()
    text = "The current model has seen its patient, so it counts only once you train from scratch."
    seen = store.validation.seen_by(run.number) if run else []
    return SetAside(
        patients=added, notices=(*notices, *(Notice(case=n, text=text) for n in seen if n in cases))
    )


def _at_random(store: Store, count: int) -> list[str]:
    """Patients with true masks come first, as long as half of them are left to train on."""
    aside = store.validation.names()
    free = {each.cases[0]: each for each in store.grouping.all() if aside.isdisjoint(each.cases)}
    scorable, bare = [], []
    for first in shuffled([store.cases.get(name) for name in free]):
        revisions = [store.annotations.for_training(store.cases.get(name)) for name in free[first.name].cases]
        if any(each and each.status == "complete" and each.origin.kind != "accepted" for each in revisions):
            scorable.append(first.name)
        elif not any(revisions):
            bare.append(first.name)
    chosen = [*scorable[: len(scorable) // 2], *bare][:count]
    if len(chosen) < count:
        raise UserError(
            f"Of the {len(free)} patients, only {len(chosen)} can be spared from training.",
            "Ask for fewer, name the cases yourself, or check which cases are one patient.",
        )
    return chosen
