import json
import unicodedata

import h5py
import numpy as np
import pytest
import SimpleITK as sitk
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.discovery import find_cases
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.reading import read_volume
from PIL import Image

from tests.volumes.scans import SHAPE, asymmetric_mask, noise, only_case, save_nifti


def make(root, *names):
    """Names are given without .nii.gz."""
    for name in names:
        save_nifti(root / f"{name}.nii.gz")
    return root


def pairing(found, root):
    """Each case's name, to its scans and then its masks."""
    return {
        case.name: [
            source.path.relative_to(root).as_posix().removesuffix(".nii.gz")
            for source in (*case.channels.values(), *case.mask)
        ]
        for case in found.cases
    }


LAYOUTS = {
    "two folders": {"a1": ["images/a1", "labels/a1"], "a2": ["images/a2"]},
    "suffixes": {
        "a": ["a", "a_seg"],
        "b": ["b", "B_GT"],
        "c.1": ["c.1", "c.1-mask"],
        "d e": ["d e", "d e_label"],
    },
    "prefixes": {"volume-1": ["volume-1", "segmentation-1"], "img0011": ["img/img0011", "label/label0011"]},
    "only numbers in common": {"ORGAN_0001": ["ORGAN_0001", "label0001"], "ORGAN_0002": ["ORGAN_0002"]},
    "a folder each": {"p1": ["p1/imaging", "p1/segmentation"], "p2": ["p2/imaging"]},
    "a folder each, one odd name": {"p1": ["p1/final", "p1/mask"], "p2": ["p2/final"]},
    "a folder each, labels apart": {"p1": ["images/p1/image", "labels/p1"], "p2": ["images/p2/image"]},
    "frames": {"p1_frame01": ["p1/p1_frame01", "p1/p1_frame01_gt"], "p1_frame12": ["p1/p1_frame12"]},
    "channel suffixes": {"B_1": ["B_1/B_1_flair", "B_1/B_1_t1", "B_1/B_1_t1ce", "B_1/B_1_seg"]},
    "hyphens": {"B-001-000": ["B-001-000-t1c", "B-001-000-t2f", "B-001-000-seg"]},
    "channel files": {"p1": ["p1/ct", "p1/pet", "p1/gt"], "p2": ["p2/CT", "p2/PET"]},
    "channel folders": {"p1": ["t1/p1", "t2/p1", "masks/p1"], "p2": ["t1/p2", "t2/p2"]},
    "bids": {
        "sub-01": [
            "sub-01/anat/sub-01_FLAIR",
            "sub-01/anat/sub-01_T1w",
            "derivatives/x/sub-01/sub-01_T1w_dseg",
        ],
        "sub-02": ["sub-02/anat/sub-02_FLAIR", "sub-02/anat/sub-02_T1w"],
    },
    "numbered channels": {"x_7": ["imagesTr/x_7_0000", "imagesTr/x_7_0001", "labelsTr/x_7"]},
    "one numbered channel": {"x_7": ["x_7_0000"], "x_8": ["x_8_0000"]},
    "numbered cases": {"case_0000": ["case_0000"], "case_0001": ["case_0001"]},
    "numbered cases with masks": {"y20_0000": ["y20_0000", "labels/y20_0000"], "y20_0001": ["y20_0001"]},
    "one name at two sites": {"a_p1": ["a/p1", "a/p1_seg"], "b_p1": ["b/p1"], "p2": ["a/p2"], "p3": ["b/p3"]},
    "structures by suffix": {
        "p1": ["images/p1", "labels/p1_kidney", "labels/p1_liver"],
        "p11": ["images/p11"],
    },
    "structures by folder": {"p1": ["images/p1", "labels/p1/kidney", "labels/p1/rib_2"], "p2": ["images/p2"]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    expected = LAYOUTS[layout]
    found = find_cases(make(tmp_path, *(name for names in expected.values() for name in names)))
    assert pairing(found, tmp_path) == expected and not found.problems


def test_awkward_names_other_formats_and_clutter(tmp_path):
    name = "Größe 1.5T (é)"
    make(tmp_path, f"scans/{name}", "scans/__MACOSX/x", "scans/project/predictions/y", "other/x")
    for clutter in (
        f"._{name}.nii.gz",
        "notes.txt",
        "Thumbs.db",
        "project/project.json",
        "project/classes.json",
    ):
        (tmp_path / "scans" / clutter).write_bytes(b"\0\5\26\7")
    mask = tmp_path / "scans/mine" / (unicodedata.normalize("NFD", name.lower()) + ".nrrd")
    mask.parent.mkdir()
    sitk.WriteImage(sitk.ReadImage(tmp_path / "other/x.nii.gz"), mask)
    case = only_case(tmp_path / "scans", mask.parent)
    assert case.name == name and case.mask[0].path == mask


def test_one_scan_and_one_mask_pair_whatever_their_names(tmp_path):
    make(tmp_path, "brain_mask", "x7")
    assert only_case(tmp_path / "brain_mask.nii.gz", tmp_path / "x7.nii.gz").mask


@pytest.mark.parametrize(
    ("names", "cause", "left"),
    [
        (["images/a1", "labels/a2"], "has no scan", ["a1"]),
        (["images/left/anna", "labels/left/bert"], "has no scan", ["anna"]),
        (["x/p1", "y/p2", "y/p1_seg"], "has no scan", ["p1", "p2"]),
        (["a1", "a1_seg", "a1_gt"], "are masks of this case", ["a1"]),
        (["x/p1", "x/p2", "y/p1", "y/p3", "labels/p1"], "several scans", ["p2", "p3", "x_p1", "y_p1"]),
        (["a1_t1", "a1_t2", "a2_t1"], "lacks the channel t2", ["a1"]),
        (["x/a1", "X/A1", "b"], "the same case", ["b"]),
        (["p1/ct", "p1/liver"], "a mask or a channel", ["p1"]),
    ],
)
def test_a_doubt_is_named_and_blocks_no_other_case(tmp_path, names, cause, left):
    if len(list(make(tmp_path, *names).rglob("*.gz"))) < len(names):
        pytest.skip("this file system ignores letter case")
    found = find_cases(tmp_path)
    (problem,) = found.problems
    assert cause in problem.cause and [case.name for case in found.cases] == left
    assert not any(case.mask for case in found.cases)


def test_an_unreadable_scan_blocks_no_other_and_a_wrong_path_is_refused(tmp_path):
    (make(tmp_path, "good") / "bad.nii.gz").write_text("?")
    found = find_cases(tmp_path)
    assert [case.name for case in found.cases] == ["good"] and found.problems[0].case == "bad"
    with pytest.raises(UserError, match="does not exist"):
        find_cases(tmp_path / "nothing")


def test_the_user_names_channels_and_structures(tmp_path):
    make(tmp_path, *(f"p{n}/{name}" for n in (1, 2) for name in ("pre", "post", "liver")))
    assert "--channels" in find_cases(tmp_path).notices[0]
    found = find_cases(tmp_path, answers=Answers(channels=["pre", "post"], structures=["liver"]))
    assert pairing(found, tmp_path)["p2"] == ["p2/post", "p2/pre", "p2/liver"] and not found.problems


def test_masks_alone_are_named_as_their_cases(tmp_path):
    make(tmp_path, "B_1/B_1_t1", "B_1/B_1_seg", "p2/imaging", "p2/segmentation", "p3", "p4/liver", "p4/rib_2")
    assert pairing(find_cases(None, tmp_path), tmp_path) == {
        "B_1": ["B_1/B_1_seg"],
        "p2": ["p2/segmentation"],
        "p3": ["p3"],
        "p4": ["p4/liver", "p4/rib_2"],
    }


def test_later_masks_find_the_cases_that_are_known(tmp_path):
    known = {name: save_nifti(tmp_path / f"{name}.nii") for name in ("img01", "p2", "p3")}
    labels = make(tmp_path / "labels", "label01", "p2_liver", "p2_spleen", "p9_ct_seg")
    found = find_cases(None, labels, known=known)
    assert pairing(found, labels) == {
        "img01": ["label01"],
        "p2": ["p2_liver", "p2_spleen"],
        "p9": ["p9_ct_seg"],
    }


def test_a_fourth_axis_is_asked_about(tmp_path):
    save_nifti(tmp_path / "cine.nii", noise((*SHAPE, 2)))
    save_nifti(tmp_path / "cine_gt.nii", np.stack([asymmetric_mask(), asymmetric_mask() * 2], axis=3))
    assert "--fourth-axis" in find_cases(tmp_path).problems[0].remedy
    first, second = find_cases(tmp_path, answers=Answers(fourth_axis="time")).cases
    scan = read_volume(second.channels["image"])
    assert (first.name, second.name) == ("cine_frame01", "cine_frame02")
    np.testing.assert_array_equal(scan.array, noise((*SHAPE, 2))[..., 1])
    np.testing.assert_array_equal(read_mask(second.mask, scan.grid).volume.array, asymmetric_mask() * 2)
    save_nifti(tmp_path / "cine_gt.nii")
    assert "time points" in find_cases(tmp_path, answers=Answers(fourth_axis="time")).problems[0].cause


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_decathlon(tmp_path, encoding):
    save_nifti(tmp_path / "imagesTr/a_1.nii.gz", noise((*SHAPE, 2)))
    make(tmp_path, "labelsTr/a_1", "imagesTs/a_2")
    fields = {"modality": {"1": "ADC", "0": "T2"}, "labels": {"0": "background", "1": "Ödem"}}
    (tmp_path / "dataset.json").write_text(json.dumps(fields, ensure_ascii=False), encoding)
    for paths in ([tmp_path], [tmp_path / "imagesTr", tmp_path / "labelsTr"]):
        case = only_case(*paths)
        assert {name: source.index for name, source in case.channels.items()} == {
            "t2": 0,
            "adc": 1,
        } and case.mask
        assert find_cases(*paths).class_names == {1: "Ödem"}


def test_nnunet(tmp_path):
    make(tmp_path, "imagesTr/a_0000", "imagesTr/a_0001", "imagesTr/b_0001", "labelsTr/a")
    labels = {"background": 0, "whole": [1, 2], "core": [2], "cyst": "3", "ignore": 4}
    (tmp_path / "dataset.json").write_text(
        json.dumps({"channel_names": {0: "CT", 1: "PET"}, "labels": labels})
    )
    found = find_cases(tmp_path)
    assert (
        list(found.cases[0].channels) == ["ct", "pet"] and "lacks the channel ct" in found.problems[0].cause
    )
    assert (found.class_names, found.unknown_value) == ({2: "core", 3: "cyst"}, 4)


@pytest.mark.parametrize(
    "text", ['{"labels": {"a": 1,}}', "[]", '{"labels": {"a": 1, "b": 1}}', '{"labels": {"a": 1.5}}']
)
def test_a_broken_dataset_json_is_named(tmp_path, text):
    (make(tmp_path, "a") / "dataset.json").write_text(text)
    with pytest.raises(UserError, match=r"dataset\.json"):
        find_cases(tmp_path)


def test_hdf5_holds_scan_and_mask(tmp_path):
    for name in ("A", "B"):
        (tmp_path / name).mkdir()
        with h5py.File(tmp_path / name / "norm2.h5", "w") as file:
            file.update({"image": noise().T} | ({"label": asymmetric_mask().T} if name == "A" else {}))
    first, second = find_cases(tmp_path).cases
    assert (first.name, second.name, second.mask) == ("A", "B", ())
    mask = read_mask(first.mask, read_volume(first.channels["image"]).grid)
    np.testing.assert_array_equal(mask.volume.array, asymmetric_mask())


def save_slices(pattern, array, start=8):
    pattern.parent.mkdir(parents=True, exist_ok=True)
    for number, plane in enumerate(array.T, start):
        Image.fromarray(plane.astype(np.uint16)).save(str(pattern).format(number))


@pytest.mark.parametrize(
    ("scan", "mask"),
    [
        ("images/p1/{}.png", "labels/p1/{}.png"),
        ("p1/a_{}.tif", "p1/a_{}_mask.tif"),
        ("p1_z{}.png", "gt/p1_z{}.png"),
    ],
)
def test_numbered_slices_make_a_volume(tmp_path, scan, mask):
    save_slices(tmp_path / scan, noise())
    save_slices(tmp_path / mask, asymmetric_mask())
    case = only_case(tmp_path)
    volume = read_volume(case.channels["image"])
    np.testing.assert_array_equal(volume.array, noise())
    np.testing.assert_array_equal(read_mask(case.mask, volume.grid).volume.array, asymmetric_mask())


def test_numbered_pictures_in_one_folder_are_asked_about(tmp_path):
    save_slices(tmp_path / "images/{}.png", noise())
    save_slices(tmp_path / "labels/{}.png", asymmetric_mask()[..., :2])
    paths = tmp_path / "images", tmp_path / "labels"
    (problem,) = find_cases(*paths).problems
    assert "--numbered-images" in problem.remedy
    cases = find_cases(*paths, Answers(numbered_images="cases")).cases
    assert {case.name: len(case.mask) for case in cases} == {"8": 1, "9": 1, "10": 0, "11": 0, "12": 0}
    assert len(only_case(paths[0], numbered_images="slices").channels["image"].members) == 5
    (tmp_path / "images/10.png").unlink()
    assert "11 follows 9" in find_cases(paths[0], None, Answers(numbered_images="slices")).problems[0].cause


def test_grey_pictures_among_coloured_ones_fill_all_channels(tmp_path):
    Image.new("RGB", (4, 5)).save(tmp_path / "a.png")
    Image.new("L", (4, 5)).save(tmp_path / "b.png")
    assert [list(case.channels) for case in find_cases(tmp_path).cases] == [["red", "green", "blue"]] * 2
