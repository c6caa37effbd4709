"""Old drafts, changed and removed cases, links, and a disk that takes no more."""

import shutil

import numpy as np
import pytest
from evidential_seg import Project, UserError
from evidential_seg.project.annotations import DRAFTS_KEPT, Origin
from evidential_seg.project.outputs import LEDGER, OutputFolder
from evidential_seg.volumes.volume import Volume

NAME = "synthetic_03"


def save(project, status="draft", times=1, **options):
    """Each mask has as many marked voxels as its revision's number."""
    case = project.cases.get(NAME)
    for _ in range(times):
        latest = project.annotations.latest_number(case)
        array = (np.arange(np.prod(case.grid.shape)) <= latest).reshape(case.grid.shape)
        project.annotations.save(case, Volume(array, case.grid), status, based_on=latest, **options)


def kept(project):
    case = project.cases.get(NAME)
    return [int(project.annotations.load(case, r.number).array.sum()) for r in project.annotations.kept(case)]


def test_old_drafts_go_but_not_those_that_something_replaced(project):
    save(project, times=3)
    save(project, "partial")
    save(project, times=2)
    save(Project.open(project.root), times=2)
    save(project)
    save(project, times=30, origin=Origin(kind="corrected", model_id="a"))
    assert kept(project) == [3, 4, 6, 8, 9, *range(39 - DRAFTS_KEPT, 40)]
    assert len(list(project.root.glob(f"annotations/{NAME}/*.nii.gz"))) == len(kept(project))
    history = project.annotations.history(project.cases.get(NAME))
    assert [revision.number for revision in history] == list(range(1, 40))
    assert [revision.number for revision in history if not revision.removed] == kept(project)


def test_a_mask_that_the_history_lacks_is_not_overwritten(project):
    save(project, "complete")
    home = project.root / "annotations" / NAME
    (home / "revisions.json").unlink()
    (home / "0001.nii.gz").write_text("the only copy")
    save(project)
    assert [path.read_text() for path in home.glob("unlisted-*")] == ["the only copy"]


def test_a_save_that_does_not_fit_says_so_and_loses_nothing(project, file_size_limit):
    save(project, "partial")
    files = set(project.root.glob(f"annotations/{NAME}/*"))
    for size in (10, 1000):  # The mask fails, then the history.
        with file_size_limit(size), pytest.raises(UserError, match=f"{NAME} was not saved"):
            save(project)
        assert set(project.root.glob(f"annotations/{NAME}/*")) == files
    save(project)
    assert kept(project) == [1, 2]


def test_the_annotation_of_a_changed_scan_waits_for_confirmation(project, cohort):
    def trained_on():
        job = project.train(steps=1, background=True)
        project.stop(force=True)
        return job.task.revisions.get(NAME)

    save(project, "complete")
    shutil.copy(cohort.images / "synthetic_04.nii.gz", cohort.images / f"{NAME}.nii.gz")
    save(project)  # An autosave is no check.
    assert [problem.case for problem in project.status().problems] == [NAME]
    assert trained_on() is None
    project.confirm(NAME)
    assert project.status().problems == ()
    assert (trained_on(), kept(project)) == (3, [1, 2, 1, 2])


def test_a_removed_case_comes_back_with_its_annotation(trained_copy):
    scan = trained_copy.cases.get("synthetic_02").reference.path
    trained_copy.remove("SYNTHETIC_02")
    assert (len(trained_copy.cases.all()), trained_copy.focus) == (3, None)
    trained_copy.add(scan)
    case = trained_copy.status().cases[1]
    assert (case.name, case.annotation, case.predicted_by) == ("synthetic_02", "complete", None)


def test_a_problem_can_be_dismissed(project, tmp_path):
    (tmp_path / "bad.nii.gz").write_text("no scan")
    project.add(tmp_path / "bad.nii.gz")
    assert [problem.case for problem in project.status().problems] == ["bad"]
    project.dismiss("bad")
    assert project.status().problems == ()


def link(path, target):
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    try:
        path.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        pytest.skip("this account may not make links")


@pytest.mark.parametrize(
    ("part", "target", "action"),
    [
        ("annotations", "", save),
        (f"annotations/{NAME}", "", save),
        (".classes.json.lock", "theirs", lambda project: project.classes.add("x")),
        ("predictions", "", lambda project: project.remove(NAME)),
        ("runs/0001/output.txt", "theirs", Project.predict),
        ("runs/0001/stop", "absent", Project.train),
        ("jobs", "", Project.predict),
        ("cache", "", Project.train),
    ],
)
def test_a_link_in_a_received_project_leads_no_write_outside(trained_copy, tmp_path, part, target, action):
    outside = tmp_path / "outside"
    (outside / NAME).mkdir(parents=True)
    (outside / "theirs").write_text("kept")
    link(trained_copy.root / part, outside / target)
    with pytest.raises(UserError, match="is a link"):
        action(trained_copy)
    assert {path.name for path in outside.rglob("*")} == {NAME, "theirs"}
    assert (outside / "theirs").read_text() == "kept"


@pytest.mark.parametrize("part", [LEDGER, "maps"])
def test_a_link_in_an_output_folder_is_refused(tmp_path, part):
    (tmp_path / "out").mkdir()
    link(tmp_path / "out" / part, tmp_path / "outside")
    with pytest.raises(UserError, match="is a link"):
        out = OutputFolder(tmp_path / "out")
        with out.writing(out.layer_path("a", "b")) as partial:
            partial.touch()
    assert not (tmp_path / "outside").exists()


def test_a_case_name_in_a_received_project_is_no_path(project, tmp_path):
    catalogue = project.root / "cases.json"
    catalogue.write_text(catalogue.read_text().replace(f'"{NAME}"', '"../../escaped"'))
    case = project.cases.get("../../escaped")
    project.annotations.save(case, Volume(np.ones(case.grid.shape), case.grid), "draft", based_on=0)
    assert project.annotations.path(case, 1).resolve().parent.parent == project.root / "annotations"
    assert not (tmp_path / "escaped").exists()
