"""The published protocols on generated stand-ins, with narrow networks where they train."""

import dataclasses

import nibabel
import numpy as np
import pytest
from evidential_seg.engine.job import Hooks
from evidential_seg.engine.trainer import train
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import METHODS

from benchmarks.paper import runs
from benchmarks.paper.__main__ import claim, markdown
from benchmarks.paper.data import cut_to_target, prepared_set, split
from benchmarks.paper.protocols import PROTOCOLS
from benchmarks.paper.runs import Setting, Study
from benchmarks.paper.tables import TABLES
from tests.engine.scenes import scene
from tests.engine.steps import narrowed


def save(path, array, spacing=(1, 1, 1)):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(array, np.diag([*spacing, 1.0])), path)


def pancreas(folder, cases):
    for number in range(cases):
        image, labels = scene(number, (20, 20, 8), centres=[(0.5, 0.5, 0.5)])
        save(folder / "images" / f"PANCREAS_{number:04d}.nii", 4 * image[0] - 550, (0.8, 0.8, 2))
        save(folder / "labels" / f"label{number:04d}.nii", labels, (0.8, 0.8, 2))
    return folder


def brats(folder, cases):
    for number in range(cases):
        name = f"BraTS20_Training_{number:03d}"
        image, labels = scene(number, (16, 16, 4))
        labels[:2, :2] = 4
        save(folder / name / f"{name}_seg.nii", labels)
        for gain, channel in enumerate(["flair", "t1", "t1ce", "t2"], 1):
            save(folder / name / f"{name}_{channel}.nii", gain * image[0])
    return folder


def study_of(name, source, folder, **options):
    return Study(PROTOCOLS[name], prepared_set(PROTOCOLS[name], source, folder / "scans"), folder, **options)


@pytest.mark.parametrize(
    ("name", "write", "total", "counts"),
    [("pancreas", pancreas, 82, [6, 56, 20]), ("brats", brats, 369, [30, 270, 30])],
)
def test_a_whole_set_is_split_as_published(tmp_path, name, write, total, counts):
    roles, cases = zip(*split(PROTOCOLS[name], write(tmp_path, total)), strict=True)
    assert [roles.count(role) for role in ("labelled", "unlabelled", "scored")] == counts
    assert len({case.name for case in cases}) == sum(counts)


def test_a_set_with_a_published_split_is_never_split_at_random(tmp_path):
    with pytest.raises(UserError, match="published split"):
        split(PROTOCOLS["acdc"], pancreas(tmp_path, 2))


def test_a_ct_is_resampled_clipped_and_cut_around_its_target():
    labels = np.zeros((200, 200, 40), np.uint8)
    labels[80:120, 10:30, 15:20] = 1
    image, cut = cut_to_target(2000.0 * labels[None] - 1000, labels, np.array([0.5, 0.5, 2]))
    assert cut.shape == (70, 40, 60) and cut.sum() == 20 * 10 * 10
    assert (image.min(), image.max()) == (-125, 275) and ((image[0] > 75) == cut).mean() > 0.999


def test_pancreas_protocol_and_an_interrupted_run(tmp_path, monkeypatch):
    study = study_of("pancreas", pancreas(tmp_path / "set", 4), tmp_path, steps=3, device="cpu")
    plan = study.plan(study.job(Setting()))
    assert (plan.patch, plan.window_stride, plan.batch, plan.unlabelled_batch) == ((96,) * 3, (16,) * 3, 4, 2)
    assert (plan.preparation.spacing, plan.single_piece_classes) == ((1, 1, 1), ())
    assert {scan.image.shape for scan in study.scans} == {(1, 16, 16, 16)}

    def interrupted(job, hooks):
        def stop(predictor):
            raise KeyboardInterrupt

        monkeypatch.setattr("evidential_seg.engine.run._SAVE_SECONDS", 0.0)
        train(job, Hooks(on_saved=stop))

    study, steps = dataclasses.replace(study, adjust=narrowed), []
    monkeypatch.setattr(runs, "train", interrupted)
    with pytest.raises(KeyboardInterrupt):
        study.scores(Setting())
    monkeypatch.setattr(
        runs,
        "train",
        lambda job, _: train(job, Hooks(on_saved=lambda so_far: steps.append(so_far.metadata.steps))),
    )
    table = markdown("IV", "pancreas", study)
    assert markdown("IV", "pancreas", study) == table and steps == [2, 3]
    assert "SHORTENED to 3 steps" in table and "NOT THE PAPER'S SPLIT" in table
    assert [line.split()[1] for line in table.splitlines()[-4:]] == ["ECB", "EPB", "EFB", "All"]


def test_brats_protocol(tmp_path):
    study = study_of("brats", brats(tmp_path / "set", 12), tmp_path, steps=1, device="cpu")
    job = study.job(Setting("urpc", labelled_share=0.2))
    plan = study.plan(job)
    assert (plan.preparation.slice_shape, plan.batch, plan.optimiser.learning_rate) == ((224, 224), 24, 0.01)
    assert ([case.labels is not None for case in job.cases], len(job.channels)) == (
        [True] * 2 + [False] * 8,
        4,
    )
    scores = dataclasses.replace(study, adjust=narrowed).scores(Setting("dcl"))
    assert list(scores) == ["all", "cnn", "transformer"]
    assert list(scores["all"]) == ["WT", "TC", "ET"]


@pytest.mark.parametrize(
    ("numeral", "rows"), [("I", 8), ("II", 8), ("III", 8), ("V", 6), ("VI", 4), ("DCL", 22)]
)
def test_each_row_is_a_valid_run_of_its_own(tmp_path, monkeypatch, numeral, rows):
    (name,) = TABLES[numeral].parts
    scans = study_of("pancreas", pancreas(tmp_path / "set", 2), tmp_path, steps=1).scans[:1]
    unlabelled = dataclasses.replace(scans[0], role="unlabelled")
    study, folders = Study(PROTOCOLS[name], scans * 10 + [unlabelled] * 90, tmp_path, steps=1), set()

    def perfect(self, job):
        folders.add(job.model_path.parent)
        means = {region: {"dice": 1, "jaccard": 1, "asd": 0, "hd95": 0} for region in self.protocol.regions}
        return dict.fromkeys(
            ["all", *(branch.name for branch in METHODS[job.request.method].branches)], means
        )

    monkeypatch.setattr(Study, "_run", perfect)
    lines = markdown(numeral, name, study).splitlines()[6:]
    assert len(folders) == len(lines) == rows and all("100.00" in line for line in lines)


def test_a_work_folder_serves_one_copy_of_the_data(tmp_path):
    claim(tmp_path, tmp_path / "a")
    with pytest.raises(UserError, match="holds runs on"):
        claim(tmp_path, tmp_path / "b")
