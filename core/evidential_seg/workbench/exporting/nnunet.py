"""Exporting scans and annotations as a raw dataset for nnU-Net v2. No prediction enters it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evidential_seg.project.annotations import Revision, outdated_problem
from evidential_seg.project.cases import Case
from evidential_seg.project.outputs import TABLE, OutputFolder
from evidential_seg.project.store import Store
from evidential_seg.review.best_masks import DRAFT_LEFT_OUT, PARTLY_ANNOTATED
from evidential_seg.specs.classes import UNKNOWN, LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name
from evidential_seg.specs.tracking import Track
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.labels import as_numbered, numbered, renumbering
from evidential_seg.volumes.reading import read_channels
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume
from evidential_seg.workbench.exporting.outcome import Exported, Outcome

_DESCRIPTION = "dataset.json"
_ENDING = ".nii.gz"
_FOLDERS = ("imagesTr", "labelsTr", "imagesTs", "labelsTs")
_BACKGROUND, _IGNORE = "background", "ignore"
_DATASET_NAME = re.compile(r"Dataset\d{3}_.+")


def export_dataset(store: Store, out: Path, track: Track) -> Exported:
    dataset, cases = _Dataset(store, OutputFolder(out)), store.cases.all()
    outcome, folder = dataset.outcome, dataset.folder
    earlier = [path for name in _FOLDERS for path in (out / name).glob("[!.]*")]
    folder.check_free([out / _DESCRIPTION, out / TABLE, *earlier], (f for c in cases for f in c.files()))
    training, testing = dataset.split(cases)
    for case, revision in track(training, "Exporting the training cases"):
        dataset.add(case, revision, "Tr")
    outcome.require_any(
        UserError(
            "No case has an annotation to train on, and nnU-Net is given no predictions.",
            "Annotate a case or accept its prediction, and do not set it aside.",
        )
    )
    count = len(outcome.states)
    for case, revision in track(testing, "Exporting the other scans"):
        dataset.add(case, revision, "Ts")
    for path in set(earlier) - dataset.written:  # nnU-Net takes whatever lies in the folders.
        folder.remove_if_ours(path)
    folder.write_table(out / TABLE, ["case", "state", "folder"], dataset.rows)
    with folder.writing(out / _DESCRIPTION) as partial:
        partial.write_text(json.dumps(dataset.description(count), indent=1), encoding="ascii")
    outcome.note(renumbering(dataset.classes, "nnU-Net"))
    if not _DATASET_NAME.fullmatch(out.name):
        outcome.note(
            ["nnU-Net finds this folder once it lies in nnUNet_raw with a name like Dataset501_Name."]
        )
    return outcome.result("nnunet", out)


class _Dataset:
    def __init__(self, store: Store, folder: OutputFolder) -> None:
        self._store, self.folder, self.classes = store, folder, store.classes.all()
        self.outcome = Outcome()
        self.written: set[Path] = set()
        self.rows: list[list[str]] = []
        self._ignores = False

    def split(self, cases: Sequence[Case]) -> tuple[list[tuple[Case, Revision | None]], ...]:
        """The cases to train on, and those that are unlabelled or set aside."""
        annotations, aside = self._store.annotations, self._store.validation.names()
        training: list[tuple[Case, Revision | None]] = []
        testing: list[tuple[Case, Revision | None]] = []
        for case in cases:
            with self.outcome.trying(case):
                revision = annotations.for_training(case)
                if revision and (annotations.is_outdated(case) or not revision.grid.matches(case.grid)):
                    self.outcome.problems.append(outdated_problem(case))
                    continue
                if revision != annotations.latest(case):
                    self.outcome.note([DRAFT_LEFT_OUT], case)
                if revision and case.name in aside:
                    self.outcome.note(["It is set aside, so it goes to imagesTs and labelsTs."], case)
                (training if revision and case.name not in aside else testing).append((case, revision))
        return training, testing

    def add(self, case: Case, revision: Revision | None, part: str) -> None:
        with self.outcome.trying(case):
            channels, grid, _ = read_channels(list(case.channels.values()))
            if grid != case.grid:
                raise UserError("Its image has changed since the export began.", "Export again.")
            name = file_name(case.name)
            arrays = {f"images{part}/{name}_{n:04d}": channel for n, channel in enumerate(channels)}
            if revision:
                arrays[f"labels{part}/{name}"] = self._labels(case, revision)
            files = {self.folder.root / f"{stem}{_ENDING}": array for stem, array in arrays.items()}
            # ITK, which nnU-Net reads with, refuses a sheared header that has no qform. Ours has one.
            like = None if _is_sheared(grid) else case.reference
            for path, array in files.items():
                with self.folder.writing(path) as partial:
                    write_volume(partial, Volume(array, grid), like=like, durable=False)
            self.written.update(files)
            if revision:
                complete = revision.status == "complete"
                self.outcome.states[case.name] = revision.origin.kind if complete else PARTLY_ANNOTATED
            self.rows.append([case.name, self.outcome.states.get(case.name, "unlabelled"), f"images{part}"])

    def description(self, training_cases: int) -> dict[str, object]:
        names = {number: _label_name(label) for number, label in numbered(self.classes).items()}
        labels = {_BACKGROUND: 0} | {name: number for number, name in names.items()}
        return {
            "channel_names": dict(enumerate(self._channel_names())),
            "labels": labels | ({_IGNORE: len(labels)} if self._ignores else {}),
            "numTraining": training_cases,
            "file_ending": _ENDING,
            "original_label_values": {_label_name(label): label.value for label in self.classes},
        }

    def _labels(self, case: Case, revision: Revision) -> np.ndarray:
        """What nobody has said gets the ignore label, which nnU-Net wants highest."""
        values = self._store.annotations.load(case, revision.number).array
        numbers, unknown = as_numbered(values, self.classes), values == UNKNOWN
        if newer := [label.name for label in self.classes if label.value not in revision.covers]:
            unknown |= values == 0
            text = f"Its mask is older than {', '.join(newer)}, so nnU-Net ignores its background."
            self.outcome.note([text], case)
        numbers[unknown] = len(self.classes) + 1
        self._ignores |= bool(unknown.any())
        return numbers

    def _channel_names(self) -> list[str]:
        """nnU-Net scales a channel as CT if that is its name. Only a plan says which ones are."""
        channels, run = self._store.cases.channels(), self._store.runs.current()
        model = run.metadata() if run else None
        if model is None or model.channels != channels:
            self.outcome.note([f'If a channel is CT, name it "CT" in {_DESCRIPTION}.'])
            return list(channels)
        windows = dict(enumerate(model.plan.preparation.ct_windows))
        return ["CT" if windows.get(number) else name for number, name in enumerate(channels)]


def _label_name(label: LabelClass) -> str:
    """Two names mean something to nnU-Net."""
    return f"{label.name} (class {label.value})" if label.name in (_BACKGROUND, _IGNORE) else label.name


def _is_sheared(grid: Grid) -> bool:
    directions = grid.true_matrix[:3, :3] / grid.spacing
    return not np.allclose(directions.T @ directions, np.eye(3), atol=1e-4)
