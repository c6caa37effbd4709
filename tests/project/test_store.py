import shutil

import pytest
from evidential_seg import Project, UserError


def test_a_newer_format_is_refused(project):
    (project.root / "project.json").write_text('{"evidential_seg_format": 2, "more": 1}')
    with pytest.raises(UserError, match="format 2"):
        Project.open(project.root)


def test_a_project_is_never_made_among_other_files(project, cohort):
    with pytest.raises(UserError, match="not an empty folder"):
        Project.create(cohort.images, cohort.images)
    with pytest.raises(UserError, match="already a project"):
        Project.create(project.root, cohort.images)
    assert len(project.cases.all()) == 4


def test_a_failed_creation_leaves_nothing_in_the_way(tmp_path):
    (tmp_path / "bad.nii.gz").write_text("no scan")
    with pytest.raises(UserError, match=r"bad\.nii\.gz"):
        Project.create(tmp_path / "project", tmp_path / "bad.nii.gz", classes={1: "a"})
    assert not (tmp_path / "project").exists()


def test_classes_keep_their_values_through_changes(project):
    added = project.classes.add("speck")
    project.classes.rename("BEAN", "kidney")
    project.classes.recolour(2, "#112233")
    project.classes.keep_all_pieces("speck")
    classes = Project.open(project.root).classes.all()
    assert [(c.value, c.name, c.keep_all_pieces) for c in classes] == [
        (1, "kidney", False),
        (2, "pearl", False),
        (added.value, "speck", True),
    ]
    assert classes[1].colour == "#112233"


@pytest.mark.parametrize("arguments", [("Pearl",), ("new", 1), ("new", 0), (" ",), ("new", 5, "red")])
def test_a_bad_class_changes_nothing(project, arguments):
    with pytest.raises(UserError):
        project.classes.add(*arguments)
    assert project.classes.values() == (1, 2)


def test_scans_that_move_with_the_project_are_followed(project, tmp_path_factory, cohort):
    home = tmp_path_factory.mktemp("elsewhere")
    shutil.move(project.root, home / "project")
    shutil.move(cohort.images.parent, home / "scans")
    moved = Project.open(home / "project")
    assert moved.status().problems == ()
    assert moved.cases.get("synthetic_01").reference.path.is_relative_to(home)


def test_relinking_takes_copies_but_not_masks_of_the_same_name(project, cohort, tmp_path):
    copies = shutil.copytree(cohort.images, tmp_path / "copies", copy_function=shutil.copy)
    shutil.rmtree(cohort.images)
    assert len(project.status().problems) == 4
    assert project.relink(cohort.labels).cases == ()
    assert len(project.relink(copies).cases) == 4
    assert project.status().problems == ()
