import shutil
from concurrent.futures import ThreadPoolExecutor

import nibabel as nib
import numpy as np
import pytest
from evidential_seg import Project, UserError
from evidential_seg.project.annotations import ConflictError
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume


@pytest.fixture
def case(project):
    return project.cases.get("synthetic_03")


def stroke(case, value=1, at=2):
    array = np.full(case.grid.shape, UNKNOWN)
    array[at, 3:9, 4] = value
    return Volume(array, case.grid)


@pytest.mark.parametrize(("status", "rest"), [("draft", UNKNOWN), ("partial", UNKNOWN), ("complete", 0)])
def test_unknown_becomes_background_only_when_complete(project, case, status, rest):
    project.annotations.save(case, stroke(case), status, based_on=0)
    expected = np.where(stroke(case).array == 1, 1, rest)
    assert np.array_equal(project.annotations.load(case, 1).array, expected)
    saved = nib.load(project.annotations.path(case, 1))
    assert np.array_equal(saved.dataobj, expected)
    assert np.array_equal(saved.affine, nib.load(case.reference.path).affine)


def test_drafts_are_not_trained_on_and_old_revisions_come_back(project, case):
    annotations = project.annotations
    annotations.save(case, stroke(case), "partial", based_on=0)
    annotations.save(case, stroke(case, 2), "draft", based_on=1)
    assert annotations.for_training(case).number == 1
    restored = annotations.restore(case, 1, based_on=2)
    assert (restored.number, restored.status, restored.restored_from) == (3, "partial", 1)
    assert [annotations.load(case, number).array.max() for number in (1, 2, 3)] == [1, 2, 1]


def test_of_simultaneous_saves_one_wins_and_the_others_are_told(project, case):
    def save(at):
        try:
            Project.open(project.root).annotations.save(case, stroke(case, at=at), "partial", based_on=0)
        except ConflictError as conflict:
            assert conflict.latest == 1
            return None
        return at

    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(save, range(1, 5)))
    assert np.array_equal(project.annotations.load(case, 1).array, stroke(case, at=winner).array)


def test_a_new_class_is_covered_only_once_the_case_is_completed_again(project, case):
    project.annotations.save(case, stroke(case), "complete", based_on=0)
    project.classes.add("speck")
    assert project.annotations.save(case, stroke(case, 3), "partial", based_on=1).covers == (1, 2)
    assert project.annotations.save(case, stroke(case, 3), "complete", based_on=2).covers == (1, 2, 3)


def test_a_mask_that_does_not_belong_is_refused(project, case):
    with pytest.raises(UserError, match="value 9 in 6 voxels"):
        project.annotations.save(case, stroke(case, 9), "draft", based_on=0)
    with pytest.raises(UserError, match="grid"):
        project.annotations.save(
            case, Volume(stroke(case).array, Grid.unplaced(case.grid.shape)), "draft", based_on=0
        )
    assert project.annotations.history(case) == ()


def test_work_is_saved_while_the_scan_is_out_of_reach(project, case):
    case.reference.path.unlink()
    project.annotations.save(case, stroke(case), "draft", based_on=0)
    assert np.array_equal(project.annotations.load(case, 1).array, stroke(case).array)


def test_a_changed_image_flags_its_annotation_and_keeps_it(project, cohort):
    shutil.copy(cohort.images / "synthetic_04.nii.gz", cohort.images / "synthetic_01.nii.gz")
    (cohort.images / "synthetic_02.nii.gz").touch()
    status = project.status()
    assert [problem.case for problem in status.problems] == ["synthetic_01"]
    assert status.cases[0].annotation == "complete"
