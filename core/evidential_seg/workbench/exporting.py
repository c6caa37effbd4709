"""Handing on a project's masks, or its model."""

import json
import shutil
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from evidential_seg.project.cases import Case
from evidential_seg.project.intake import Track, untracked
from evidential_seg.project.outputs import TABLE, OutputFolder
from evidential_seg.project.store import Store
from evidential_seg.review.measurements import structures, volume_cells, volume_titles
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.model import METADATA_KEY
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import file_name
from evidential_seg.volumes.labels import count_labels
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_segmentation, write_volume
from evidential_seg.workbench.predicting import Model

Format = Literal["nifti", "seg-nrrd", "model"]
FORMATS: dict[Format, str] = {
    "nifti": "Masks as NIfTI (.nii.gz)",
    "seg-nrrd": "Masks for 3D Slicer (.seg.nrrd)",
    "model": "The model (.safetensors)",
}
MODEL_SUFFIX = ".safetensors"
_MASK_SUFFIXES = {"nifti": ".nii.gz", "seg-nrrd": ".seg.nrrd"}


class Exported(Spec):
    out: Path
    cases: dict[str, str] = {}  # noqa: RUF012
    """Where each mask came from: painted, imported, accepted, corrected, predicted or partly annotated."""
    notices: tuple[Notice, ...] = ()
    problems: tuple[Problem, ...] = ()


def export(store: Store, to: str, out: Path, track: Track = untracked) -> Exported:
    if to not in FORMATS:
        raise UserError(
            f"Nothing can be exported as {to!r}.", f"Choose one of: {', '.join(get_args(Format))}."
        )
    out = out.resolve()
    return _export_model(store, out) if to == "model" else _export_masks(store, to, OutputFolder(out), track)


def _export_masks(store: Store, to: str, folder: OutputFolder, track: Track) -> Exported:
    store.cases.refresh()
    cases, classes = store.cases.all(), store.classes.all()
    paths = {case.name: folder.root / f"{file_name(case.name)}{_MASK_SUFFIXES[to]}" for case in cases}
    folder.check_free([folder.root / TABLE, *paths.values()], (f for case in cases for f in case.files()))
    measured = structures(classes, store.regions.all())
    states, rows = {}, []
    notices: list[Notice] = []
    problems: list[Problem] = []
    for case in track(cases, "Exporting"):
        try:
            if (best := _best_mask(store, case, notices)) is None:
                continue
            mask, state = best
            with folder.writing(paths[case.name]) as partial:
                if to == "nifti":
                    write_volume(partial, mask, like=case.reference, durable=False)
                else:
                    write_segmentation(partial, mask, classes, durable=False)
        except UserError as error:
            problems.append(Problem.of(case.name, error))
            continue
        states[case.name] = state
        rows.append([case.name, state, *volume_cells(count_labels(mask.array), measured, case.grid)])
    if not rows and not problems:
        raise UserError("No case has a complete mask or a prediction.", "Complete a case, or train a model.")
    folder.update_table(["case", "state", *volume_titles(measured)], rows)
    return Exported(out=folder.root, cases=states, notices=tuple(notices), problems=tuple(problems))


def _best_mask(store: Store, case: Case, notices: list[Notice]) -> tuple[Volume, str] | None:
    """The complete annotation, or else the prediction under whatever was annotated."""
    revision, prediction = store.annotations.for_training(case), store.predictions.get(case)
    remarks = ["Its draft is left out."] if revision != store.annotations.latest(case) else []
    if revision and not revision.grid.matches(case.grid):
        raise UserError("Its annotation no longer fits its image.", "Import or draw it again.")
    if revision and store.annotations.is_outdated(case):
        remarks.append("Its image has changed since it was annotated.")
    if revision and revision.status == "complete":
        array, state = store.annotations.load(case, revision.number).array, str(revision.origin.kind)
        covers = revision.covers
    elif prediction:
        array, state = store.predictions.load(case).array, "predicted"
        covers = tuple(label.value for label in prediction.classes)
        if prediction.preview:
            remarks.append("Its prediction is a preview, from a model that was still training.")
        if revision:
            known = store.annotations.load(case, revision.number).array
            open_to = (known == UNKNOWN) | ((known == 0) & ~np.isin(array, revision.covers))
            array, state = np.where(open_to, array, known), "partly annotated"
    else:
        notices.append(Notice(case=case.name, text="It is left out: it has no complete mask or prediction."))
        return None
    remarks += [
        f"Its mask is older than the class {c.name}." for c in store.classes.all() if c.value not in covers
    ]
    notices += [Notice(case=case.name, text=text) for text in remarks]
    return Volume(array.astype(np.min_scalar_type(max(store.classes.values(), default=0))), case.grid), state


def _export_model(store: Store, out: Path) -> Exported:
    """The latest weights, under the class names and colours that the project has now."""
    model = Model.of(store)
    if out.suffix != MODEL_SUFFIX:
        out /= f"{file_name(store.root.name)}{MODEL_SUFFIX}"
    folder = OutputFolder(out.parent)
    folder.refuse_if_foreign(out)
    with model.path.open("rb") as source, folder.writing(out) as partial, partial.open("wb") as target:
        header = json.loads(source.read(int.from_bytes(source.read(8), "little")))
        # Training may have saved again since the metadata was read, so only these two are replaced.
        fields = json.loads(header["__metadata__"][METADATA_KEY])
        fields |= model.metadata.model_dump(include={"classes", "regions"})
        header["__metadata__"][METADATA_KEY] = json.dumps(fields)
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)  # Keeps the tensors aligned.
        target.write(len(text).to_bytes(8, "little") + text)
        shutil.copyfileobj(source, target)
    return Exported(out=out)
