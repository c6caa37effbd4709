"""Handing on a project's masks, its volumes or its model."""

from pathlib import Path

from evidential_seg.project.store import Store
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.tracking import Track, untracked
from evidential_seg.workbench.exporting.masks import export_masks, export_volumes
from evidential_seg.workbench.exporting.model import MODEL_SUFFIX, export_model
from evidential_seg.workbench.exporting.nnunet import export_dataset
from evidential_seg.workbench.exporting.outcome import Exported

__all__ = ["FORMATS", "MODEL_SUFFIX", "Exported", "export"]

FORMATS = {
    "nifti": "Masks as NIfTI (.nii.gz)",
    "seg-nrrd": "Masks for 3D Slicer (.seg.nrrd)",
    "dicom-seg": "Masks as DICOM SEG (.dcm)",
    "nnunet": "Annotations and scans for nnU-Net",
    "csv": "Only the volumes (.csv)",
    "model": "The model (.safetensors)",
}


def export(store: Store, to: str, out: Path, track: Track = untracked) -> Exported:
    if to not in FORMATS:
        raise UserError(f"Nothing can be exported as {to!r}.", f"Choose one of: {', '.join(FORMATS)}.")
    out = out.resolve()
    if to == "model":
        return export_model(store, out)
    store.cases.refresh()
    if to == "nnunet":
        return export_dataset(store, out, track)
    return export_volumes(store, out, track) if to == "csv" else export_masks(store, to, out, track)
