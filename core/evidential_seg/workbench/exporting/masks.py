"""Exporting each case's best mask, and the table of their volumes."""

from collections.abc import Callable, Mapping
from pathlib import Path

from evidential_seg.project.outputs import TABLE, OutputFolder
from evidential_seg.project.store import Store
from evidential_seg.review.best_masks import BestMask
from evidential_seg.review.measurements import structures, volume_cells, volume_titles
from evidential_seg.specs.errors import UserError, needing_packages
from evidential_seg.specs.records import file_name
from evidential_seg.specs.tracking import Track
from evidential_seg.volumes.labels import count_labels, renumbering
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_segmentation, write_volume
from evidential_seg.workbench.exporting.outcome import Exported, Outcome

_SUFFIXES = {"nifti": ".nii.gz", "seg-nrrd": ".seg.nrrd", "dicom-seg": ".dcm"}
_VOLUMES = "volumes.csv"
_IDENTIFYING = "Like its source series, a DICOM SEG holds the patient's name, ID and birth date."

Writer = Callable[[Path, Volume, BestMask], None]


def export_masks(store: Store, to: str, out: Path, track: Track) -> Exported:
    folder, cases, write, outcome = OutputFolder(out), store.cases.all(), _writer(store, to), Outcome()
    paths = {case.name: out / f"{file_name(case.name)}{_SUFFIXES[to]}" for case in cases}
    folder.check_free([out / TABLE, *paths.values()], (file for case in cases for file in case.files()))

    def save(best: BestMask) -> Mapping[int, int]:
        mask = best.load()
        with folder.writing(paths[best.case.name]) as path:
            write(path, mask, best)
        return count_labels(mask.array)

    folder.update_table(*_table(store, outcome, save, track))
    if to == "dicom-seg":
        outcome.note([_IDENTIFYING, *renumbering(store.classes.all(), "DICOM SEG")])
    return outcome.result(to, out)


def export_volumes(store: Store, out: Path, track: Track) -> Exported:
    if out.suffix.lower() != ".csv":
        out /= _VOLUMES
    folder, outcome = OutputFolder(out.parent), Outcome()
    folder.refuse_if_foreign(out)
    folder.write_table(out, *_table(store, outcome, BestMask.voxels, track))
    return outcome.result("csv", out)


def _table(
    store: Store, outcome: Outcome, voxels_of: Callable[[BestMask], Mapping[int, int]], track: Track
) -> tuple[list[str], list[list[str]]]:
    """The header, and a row for each case for which `voxels_of` succeeds."""
    measured, rows = structures(store.classes.all(), store.regions.all()), []
    for case in track(store.cases.all(), "Exporting"):
        with outcome.trying(case):
            if (best := BestMask.of(store, case)) is None:
                outcome.note(["It is left out: it has no complete mask or prediction."], case)
                continue
            cells = volume_cells(voxels_of(best), measured, case.grid, best.covers)
            rows.append([case.name, best.state, *cells])
            outcome.states[case.name] = best.state
            outcome.note(best.remarks(), case)
    outcome.require_any(
        UserError("No case has a complete mask or a prediction.", "Complete a case, or train a model.")
    )
    return ["case", "state", *volume_titles(measured)], rows


def _writer(store: Store, to: str) -> Writer:
    classes = store.classes.all()
    if to == "nifti":
        return lambda path, mask, best: write_volume(path, mask, like=best.case.reference, durable=False)
    if to == "seg-nrrd":
        return lambda path, mask, best: write_segmentation(path, mask, classes, durable=False)
    with needing_packages("DICOM SEG"):
        from evidential_seg.volumes.formats.dicom.segmentation import save
    return lambda path, mask, best: save(path, mask, classes, best.case.reference, best.state)
