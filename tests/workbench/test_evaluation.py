import nibabel as nib
import numpy as np
import pytest
from evidential_seg import UserError, evaluate
from evidential_seg.specs.classes import LabelClass
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_segmentation, write_volume


def write_plate(path, at=2, value=1):
    """Its sform says 1 mm, and its pixdim 3 mm between slices."""
    array = np.zeros((8, 9, 10), np.uint8)
    array[2:6, 2:6, at] = value
    image = nib.Nifti1Image(array, np.eye(4))
    image.header.set_zooms((1, 1, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(image, path)


def test_distances_are_in_millimetres_unless_voxels_are_asked_for(tmp_path):
    write_plate(tmp_path / "a.nii.gz", at=4)
    write_plate(tmp_path / "b.nii.gz")
    files = tmp_path / "a.nii.gz", tmp_path / "b.nii.gz"
    results = evaluate(*files), evaluate(*files, voxels=True)
    assert [(each.unit, each.means["1"].asd) for each in results] == [("mm", 6), ("voxels", 2)]


def test_a_missing_prediction_pulls_the_mean_down(tmp_path):
    for name in ("truth/a", "truth/b", "out/a", "out/extra"):
        write_plate(tmp_path / f"{name}.nii.gz")
    result = evaluate(tmp_path / "out", tmp_path / "truth")
    assert (result.mean_dice, result.means["1"].cases) == (0.5, 2)
    assert result.means["1"].hd95 > 0
    assert [problem.case for problem in result.problems] == ["b"]
    assert "extra" in [notice.case for notice in result.notices]


def test_a_region_unites_labels(tmp_path):
    write_plate(tmp_path / "truth/a.nii.gz", value=1)
    write_plate(tmp_path / "out/a.nii.gz", value=4)
    result = evaluate(tmp_path / "out", tmp_path / "truth", regions={"whole": [1, 4], "part": [4]})
    assert {name: mean.dice for name, mean in result.means.items()} == {"whole": 1, "part": 0}


def test_unrelated_folders_are_refused(cohort):
    with pytest.raises(UserError, match="has the name of"):
        evaluate(cohort.labels, cohort.test_truth)


def test_a_cropped_truth_hides_no_false_positive(tmp_path):
    array = np.zeros((8, 9, 10), np.uint8)
    array[2:4, 2:4, [2, 8]] = 1
    whole = nib.Nifti1Image(array, np.diag([1, 1, 2, 1]))
    nib.save(whole, tmp_path / "predicted.nii.gz")
    nib.save(whole.slicer[1:5, 1:5, 1:4], tmp_path / "true.nii.gz")
    assert evaluate(tmp_path / "predicted.nii.gz", tmp_path / "true.nii.gz").mean_dice == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("case", "files"),
    [
        ("img1", ["label1"]),
        ("img2d", ["img2d", "mask2d"]),
        ("sub-1", ["sub-1/anat/sub-1_T1w", "derivatives/manual/sub-1/anat/sub-1_dseg"]),
    ],
)
def test_the_truth_is_paired_as_init_pairs_it(tmp_path, case, files):
    for name in (f"out/{case}", *(f"truth/{file}" for file in files)):
        write_plate(tmp_path / f"{name}.nii.gz")
    result = evaluate(tmp_path / "out", tmp_path / "truth")
    assert (list(result.cases), result.mean_dice, result.problems) == ([case], 1, ())


@pytest.fixture
def slicer_truth(tmp_path):
    """Two cases as .seg.nrrd, each with a plate in slices 2 and 8, and their right predictions in `out`."""
    array = np.zeros((8, 9, 10), np.uint8)
    array[2:4, 2:4, [2, 8]] = 1
    volume = Volume(array, Grid.from_affine(array.shape, np.diag([1, 1, 2, 1])))
    for name in "ab":
        write_volume(tmp_path / f"out/{name}.nii.gz", volume)
        classes = [LabelClass(value=1, name="plate", colour="#e69f00")]
        write_segmentation(tmp_path / f"truth/{name}.seg.nrrd", volume, classes)
    return tmp_path / "truth"


def test_a_cropped_prediction_hides_no_miss(tmp_path, slicer_truth):
    path = tmp_path / "out/b.nii.gz"
    nib.save(nib.load(path).slicer[1:5, 1:5, 1:4], path)
    assert evaluate(tmp_path / "out", slicer_truth).cases["b"]["1"].dice == pytest.approx(2 / 3)


def test_an_unreadable_prediction_pulls_the_mean_down(tmp_path, slicer_truth):
    (tmp_path / "out/b.nii.gz").write_bytes(b"damaged")
    result = evaluate(tmp_path / "out", slicer_truth)
    assert (result.mean_dice, [problem.case for problem in result.problems]) == (0.5, ["b"])
