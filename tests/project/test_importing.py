import shutil

import nibabel as nib
import numpy as np
from evidential_seg import Project
from evidential_seg.specs.classes import UNKNOWN


def rewrite(path, change=lambda array: array, shift=0):
    image = nib.load(path)
    affine = image.affine.copy()
    affine[:3, 3] += shift
    nib.save(nib.Nifti1Image(change(np.asarray(image.dataobj)), affine), path)


def test_bad_files_are_named_and_block_no_other(cohort, tmp_path):
    (cohort.images / "synthetic_03.nii.gz").write_text("no scan")
    rewrite(cohort.labels / "synthetic_02.nii.gz", lambda array: array[1:], shift=5000)
    status = Project.create(tmp_path / "p", cohort.images, cohort.labels).status()
    assert {problem.case for problem in status.problems} == {"synthetic_02", "synthetic_03"}
    assert [case.annotation for case in status.cases] == ["complete", "none", "none"]


def test_a_mended_file_clears_its_problem(project, cohort):
    mask = shutil.copy(cohort.labels / "synthetic_01.nii.gz", cohort.labels / "synthetic_03.nii.gz")
    rewrite(mask, lambda array: np.where(array == 2, np.uint8(7), array))
    assert "no class: 7 (" in project.add(labels=mask).problems[0].cause
    assert project.add(labels=mask, classes={7: "other"}).masks.keys() == {"synthetic_03"}
    assert project.status().problems == ()


def test_a_case_that_lacks_a_channel_is_a_problem(cohort, tmp_path):
    (tmp_path / "mr").mkdir()
    for name in ("a_t1", "a_t2", "b_t1", "b_t2", "c_t1"):
        shutil.copy(cohort.images / "synthetic_01.nii.gz", tmp_path / "mr" / f"{name}.nii.gz")
    status = Project.create(tmp_path / "p", tmp_path / "mr").status()
    assert [case.name for case in status.cases] == ["a", "b"]
    (problem,) = status.problems
    assert problem.case == "c"
    assert "t2" in problem.cause


def test_every_mask_covers_the_classes_of_all(cohort, tmp_path):
    rewrite(cohort.labels / "synthetic_01.nii.gz", lambda array: (array > 0) * np.uint8(200))
    project = Project.create(tmp_path / "p", cohort.images, cohort.labels)
    assert project.annotations.latest(project.cases.get("synthetic_01")).covers == (1, 2, 200)


def test_the_unknown_value_is_no_class(cohort, tmp_path):
    project = Project.create(tmp_path / "p", cohort.images, cohort.labels, unknown_value=2)
    case = project.cases.get("synthetic_01")
    given = np.asarray(nib.load(cohort.labels / "synthetic_01.nii.gz").dataobj)
    assert project.classes.values() == (1,)
    assert project.annotations.latest(case).status == "partial"
    assert np.array_equal(project.annotations.load(case, 1).array == UNKNOWN, given == 2)


def test_adding_the_same_folders_again_keeps_corrections_on_top(project, cohort):
    case = project.cases.get("synthetic_01")
    corrected = project.annotations.load(case, 1)
    corrected.array[0, 0, 0] = 1
    project.annotations.save(case, corrected, "complete", based_on=1)
    added = project.add(cohort.images, cohort.labels)
    assert (added.cases, added.masks, added.problems) == ((), {}, ())
    assert project.annotations.latest(case).number == 2


def test_another_scan_of_the_same_name_takes_no_case_over(project, cohort, tmp_path):
    other = shutil.copy(cohort.images / "synthetic_04.nii.gz", tmp_path / "SYNTHETIC_01.nii.gz")
    assert "already has" in project.add(other).problems[0].cause
    assert project.cases.get("synthetic_01").reference.path.parent == cohort.images


def test_only_the_header_of_an_unlabelled_scan_is_read(cohort, tmp_path):
    scan = cohort.images / "synthetic_03.nii.gz"
    scan.write_bytes(scan.read_bytes()[:-2000])
    status = Project.create(tmp_path / "p", cohort.images, cohort.labels).status()
    assert (len(status.cases), status.problems) == (4, ())
