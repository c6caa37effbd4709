"""Folders as people have them, from `init` to `evaluate`."""

import json
import shutil

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from evidential_seg import Project
from evidential_seg.workbench.synthetic import synthetic_case

IMAGE, MASK = (volume.array for volume in synthetic_case(1, (28, 24, 16)))
AFFINE = np.diag([3.0, 3.0, 4.0, 1.0])


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("images", "labels"):
        (tmp_path / name).mkdir()


def save(path, array, affine=AFFINE, axes="RAS"):
    turn = nib.orientations.ornt_transform(*map(nib.orientations.axcodes2ornt, ("RAS", axes)))
    nib.save(nib.Nifti1Image(array, affine).as_reoriented(turn), path)


def test_init_shows_each_pair_and_names_a_stray_value_with_its_file(evseg):
    for number in (1, 2):
        save(f"images/img{number}.nii", IMAGE)
        save(f"labels/label{number}.nii", MASK * np.uint8(number))
    printed = evseg("init", "p", "--images", "images", "--labels", "labels", "--classes", "1=a,2=b", code=3)
    rows = [line.replace("\\", "/").split() for line in printed.out.splitlines()]
    assert ["img1", "images/img1.nii", "labels/label1.nii"] in rows
    assert ["img2", "images/img2.nii"] in rows
    assert f"label2.nii has values that belong to no class: 4 ({(MASK == 2).sum()} voxels)" in printed.err


def test_init_tells_of_channels_on_other_grids(evseg):
    far = AFFINE + np.eye(4, k=3) * 900
    second = {"a": (IMAGE[::2], AFFINE * [2, 1, 1, 1]), "b": (IMAGE[1:], far), "c": (IMAGE, np.eye(4))}
    for case, (array, affine) in second.items():
        save(f"images/{case}_pre.nii", IMAGE)
        save(f"images/{case}_x.nii", array, affine)
    printed = evseg("init", "p", "--images", "images", "--channels", "pre", "--channels", "x", code=3)
    note, refusal, question = printed.err.splitlines()
    assert "a_x.nii lies on another grid" in note
    assert "b_x.nii does not overlap" in refusal
    assert "--channel-geometry" in question


def test_a_structure_without_a_file_is_not_taken_for_absent(evseg):
    for name in ("p1_bean", "p1_pearl", "p2_pearl"):
        save(f"images/{name[:2]}.nii", IMAGE)
        save(f"labels/{name}.nii", (1 + ("pearl" in name) == MASK).astype(np.uint8))
    assert "does not outline bean" in evseg("init", "p", "--images", "images", "--labels", "labels").err
    project = Project.open("p")
    assert [project.annotations.latest(case).covers for case in project.cases.all()] == [(1, 2), (2,)]


def test_the_ignore_label_of_nnunet_is_neither_class_nor_scored(evseg, tmp_path):
    (tmp_path / "dataset.json").write_text('{"labels": {"background": 0, "a": 1, "b": 2, "ignore": 3}}')
    save("images/p1.nii", IMAGE)
    save("labels/p1.nii", np.where(np.arange(16) < 8, np.uint8(3), MASK))
    evseg("init", "p", "--images", "images", "--labels", "labels")
    status = Project.open("p").status()
    assert ([label.value for label in status.classes], status.cases[0].annotation) == ([1, 2], "partial")
    save("predicted.nii", MASK)
    assert json.loads(evseg("evaluate", "predicted.nii", "labels", "--json").out)["mean_dice"] == 1


def test_named_structures_are_scored_under_the_models_values(evseg, trained):
    """By the alphabet, the truth's two structures would swap values."""
    project = Project.open(shutil.copytree(trained.root, "p"))
    project.classes.rename(1, "zebra")
    save("images/img1.nii", IMAGE)
    evseg("predict", "p", "--images", "images", "--out", "out")
    predicted = np.asarray(nib.load("out/img1.nii.gz").dataobj)
    for label in project.classes.all():
        save(f"labels/img1_{label.name}.nii", (predicted == label.value).astype(np.uint8))
    scores = json.loads(evseg("evaluate", "out", "labels", "--json").out)
    assert (scores["cases"]["img1"]["1"]["dice"], scores["mean_dice"]) == (1, 1)


def test_hundreds_of_classes_in_any_axis_order_train_and_predict_alike(evseg):
    blocks = np.kron(np.arange(336).reshape(7, 6, 8), np.ones((4, 4, 2), int)).astype(np.int32)
    values = np.where(blocks > 0, 2**31 - blocks.astype(int), 0).astype(np.int32)
    for axes in ("RAS", "SLP"):
        save(f"images/{axes}.nii", IMAGE, axes=axes)
    save("labels/SLP.nii", values, axes="AIL")
    evseg("init", "p", "--images", "images", "--labels", "labels")
    assert len(Project.open("p").classes.all()) == 335
    evseg("train", "p", "--steps", "30", "--labelled-only", "--no-predict")
    evseg("predict", "p", "--out", "out")
    turned = []
    for axes in ("RAS", "SLP"):
        scan, mask = sitk.ReadImage(f"images/{axes}.nii"), sitk.ReadImage(f"out/{axes}.nii.gz")
        assert scan.IsSameImageGeometryAs(mask)
        turned.append(sitk.GetArrayFromImage(sitk.DICOMOrient(mask, "RAS")))
    assert np.array_equal(*turned)
    assert turned[0].any()
    assert np.isin(turned[0], values).all()
    assert len(json.loads(evseg("evaluate", "out", "labels", "--json").out)["means"]) == 335
