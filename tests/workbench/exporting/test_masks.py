import csv

import nibabel as nib
import nrrd
import numpy as np
import pytest
from evidential_seg import UserError
from evidential_seg.cli import main
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.volumes.volume import Volume
from safetensors.numpy import load_file


def test_masks_are_the_annotation_or_else_the_prediction_under_it(trained_copy, shared_cohort, tmp_path):
    project, case = trained_copy, trained_copy.cases.get("synthetic_03")
    expected = project.predictions.load(case).array.copy()
    strokes = np.full(case.grid.shape, -1)
    strokes[..., 8] = expected[..., 8] = 0
    project.annotations.save(case, Volume(strokes, case.grid), "partial", based_on=0)
    project.annotations.save(case, Volume(strokes * 0 + 1, case.grid), "draft", based_on=1)

    result = project.export("nifti", tmp_path / "out")
    assert list(result.cases.values()) == ["imported", "imported", "partly annotated", "predicted"]
    assert [(notice.case, notice.text) for notice in result.notices] == [
        (case.name, "Its draft is left out.")
    ]
    assert np.array_equal(nib.load(tmp_path / "out/synthetic_03.nii.gz").dataobj, expected)
    written, truth = (
        nib.load(home / "synthetic_01.nii.gz") for home in (tmp_path / "out", shared_cohort.labels)
    )
    assert np.array_equal(written.dataobj, truth.dataobj) and np.array_equal(written.affine, truth.affine)
    row = next(csv.DictReader((tmp_path / "out/cases.csv").read_text().splitlines()))
    voxel_ml = np.prod(truth.header.get_zooms()) / 1000
    assert float(row["bean_ml"]) == pytest.approx((truth.get_fdata() == 1).sum() * voxel_ml, rel=1e-4)


def test_the_command_writes_named_segments_and_says_what_it_left_out(project, cohort, tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(project.root), "--to", "seg-nrrd", "--out", str(tmp_path / "out")])
    assert "synthetic_03, synthetic_04: It is left out" in capsys.readouterr().err
    array, header = nrrd.read(str(tmp_path / "out/synthetic_02.seg.nrrd"))
    assert np.array_equal(array, nib.load(cohort.labels / "synthetic_02.nii.gz").dataobj)
    assert (header["Segment1_Name"], header["Segment1_LabelValue"]) == ("pearl", "2")


def test_the_model_has_the_same_weights_and_todays_names(trained_copy, tmp_path):
    trained_copy.classes.rename(1, "Niere ü")
    out = trained_copy.export("model", tmp_path / "shared.safetensors").out
    assert read_model_metadata(out).classes[0].name == "Niere ü"
    ours, theirs = load_file(trained_copy.runs.current_model_path()), load_file(out)
    assert ours.keys() == theirs.keys() and all(np.array_equal(ours[key], theirs[key]) for key in ours)


def test_no_file_of_the_users_is_replaced(trained, cohort, tmp_path):
    theirs = [tmp_path / name for name in ("theirs.safetensors", "theirs.csv", "set/labelsTr/a.nii.gz")]
    theirs[-1].parent.mkdir(parents=True)
    for path in theirs:
        path.write_text("theirs")
    for to, out in (
        ("nifti", cohort.labels),
        ("seg-nrrd", cohort.labels),
        ("dicom-seg", cohort.labels),
        ("model", theirs[0]),
        ("csv", theirs[1]),
        ("nnunet", tmp_path / "set"),
    ):
        with pytest.raises(UserError, match="not written by"):
            trained.export(to, out)
    assert all(path.read_text() == "theirs" for path in theirs)


def test_the_table_alone_follows_edits_and_leaves_an_unknown_volume_empty(project, tmp_path):
    def table():
        out = project.export("csv", tmp_path / "volumes.csv").out
        return {row["case"]: row for row in csv.DictReader(out.read_text().splitlines())}

    assert list(table()) == ["synthetic_01", "synthetic_02"]
    project.classes.add("=late")
    case = project.cases.get("synthetic_01")
    mask = np.zeros(case.grid.shape, np.int16)
    mask[:2, :3, :4] = 3
    project.annotations.save(case, Volume(mask, case.grid), "complete", based_on=1)
    edited, older = table().values()
    assert (edited["state"], edited["bean_ml"], older["'=late_ml"]) == ("painted", "0", "")
    assert float(edited["'=late_ml"]) == pytest.approx(24 * np.prod(case.grid.spacing) / 1000, rel=1e-4)
    assert [path.name for path in tmp_path.glob("*.*") if path.name[0] != "."] == ["volumes.csv"]
