"""The dataset is read back with SimpleITK, as nnU-Net reads it."""

import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from evidential_seg import Project, UserError
from evidential_seg.specs.model import METADATA_KEY, read_model_metadata
from evidential_seg.volumes.volume import Volume
from safetensors.numpy import load_file, save_file

from tests.leavings import predict_as


def voxels(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path)).T


def stems(folder):
    return sorted(path.name.removesuffix(".nii.gz") for path in folder.iterdir())


def test_only_what_a_person_said_is_truth(project, cohort, tmp_path):
    out, case = tmp_path / "Dataset501_Beans", project.cases.get("synthetic_03")
    for name in ("synthetic_03", "synthetic_04"):
        predict_as(project, name, "supervised")
    project.export("nnunet", out)
    assert stems(out / "labelsTr") == ["synthetic_01", "synthetic_02"]
    assert json.loads((out / "dataset.json").read_text())["labels"] == {
        "background": 0,
        "bean": 1,
        "pearl": 2,
    }

    strokes = np.full(case.grid.shape, -1)
    strokes[..., 8], strokes[3:5, 4, 8] = 0, 2
    project.annotations.save(case, Volume(strokes, case.grid), "partial", based_on=0)
    project.set_aside(["synthetic_02"])
    result = project.export("nnunet", out)
    assert result.cases["synthetic_03"] == "partly annotated"
    assert stems(out / "imagesTr") == ["synthetic_01_0000", "synthetic_03_0000"]
    assert stems(out / "labelsTr") == ["synthetic_01", "synthetic_03"]
    assert stems(out / "imagesTs") == ["synthetic_02_0000", "synthetic_04_0000"]
    assert stems(out / "labelsTs") == ["synthetic_02"]
    described = json.loads((out / "dataset.json").read_text())
    assert (described["numTraining"], described["labels"]["ignore"]) == (2, 3)
    assert np.array_equal(voxels(out / "labelsTr/synthetic_03.nii.gz"), np.where(strokes < 0, 3, strokes))
    scan = voxels(cohort.images / "synthetic_03.nii.gz")
    assert np.array_equal(voxels(out / "imagesTr/synthetic_03_0000.nii.gz"), scan)


def test_channels_gaps_between_values_a_later_class_and_a_shear(tmp_path):
    sheared = np.array([[1, 0, 0, 0], [0, 1, 0.7, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    scans = np.random.default_rng(0).normal(size=(2, 6, 5, 4)).astype(np.float32)
    mask = np.zeros((6, 5, 4), np.uint8)
    mask[1], mask[2] = 4, 200
    files = {"images/a_t1": scans[0], "images/a_t2": scans[1], "labels/a": mask}
    for stem, array in files.items():
        (tmp_path / stem).parent.mkdir(exist_ok=True)
        nib.save(nib.Nifti1Image(array, sheared), tmp_path / f"{stem}.nii.gz")
    project = Project.create(
        tmp_path / "project", tmp_path / "images", tmp_path / "labels", classes={200: "ignore", 4: "core"}
    )
    project.classes.add("late", 7)
    result = project.export("nnunet", out := tmp_path / "out")
    described = json.loads((out / "dataset.json").read_text())
    assert described["labels"] == {
        "background": 0,
        "core": 1,
        "late": 2,
        "ignore (class 200)": 3,
        "ignore": 4,
    }
    assert described["channel_names"] == {"0": "t1", "1": "t2"}
    assert np.array_equal(voxels(out / "imagesTr/a_0001.nii.gz"), scans[1])
    assert voxels(out / "labelsTr/a.nii.gz")[:4, 0, 0].tolist() == [4, 1, 3, 4]
    assert any("core is 1, not 4" in notice.text for notice in result.notices)


def test_a_changed_scan_is_named_and_predictions_alone_make_no_dataset(project, cohort, tmp_path):
    scan = nib.load(cohort.images / "synthetic_01.nii.gz")
    nib.save(nib.Nifti1Image(scan.get_fdata()[::-1], scan.affine), cohort.images / "synthetic_01.nii.gz")
    result = project.export("nnunet", tmp_path / "out")
    assert [problem.case for problem in result.problems] == ["synthetic_01"]
    assert stems(tmp_path / "out/labelsTr") == ["synthetic_02"]

    for name in ("synthetic_01", "synthetic_02"):
        project.remove(name)
    predict_as(project, "synthetic_03", "supervised")
    with pytest.raises(UserError, match="given no predictions"):
        project.export("nnunet", tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_a_channel_that_the_model_takes_for_ct_is_named_so(project, tmp_path):
    stored = Path(__file__).parents[2] / "version_1/stored/project/runs/0001/model.safetensors"
    fields, run = read_model_metadata(stored).model_dump(), project.runs.get(1)
    fields["plan"]["preparation"]["ct_windows"] = [{"low": -100, "high": 200, "mean": 50, "deviation": 40}]
    run.folder.mkdir(parents=True)
    save_file(load_file(stored), run.model_path, {METADATA_KEY: json.dumps(fields)})
    project.export("nnunet", tmp_path / "out")
    assert json.loads((tmp_path / "out/dataset.json").read_text())["channel_names"] == {"0": "CT"}
