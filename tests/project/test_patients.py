import shutil

import numpy as np
import pytest
from evidential_seg import Project, UserError
from evidential_seg.project.patient_clues import by_name
from evidential_seg.project.patient_table import read_patient_table

from tests.volumes.dicoms import save_series


def groups(project):
    return [" ".join(patient.cases) for patient in project.patients() if patient.cases[1:]]


@pytest.fixture
def project_of(shared_cohort, tmp_path):
    def create(*files):
        for file in files:
            path = tmp_path / "scans" / f"{file}.nii.gz"
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(shared_cohort.images / "synthetic_01.nii.gz", path)
        if (tmp_path / "p").exists():
            return Project.open(tmp_path / "p").add(tmp_path / "scans")
        return Project.create(tmp_path / "p", tmp_path / "scans")

    return create


@pytest.mark.parametrize(
    "patients",
    [
        ["patient001_frame01 patient001_frame12", "patient002_frame01", "patient0011_frame01"],
        ["sub-01_ses-1_T1w sub-01_ses-2_T1w", "sub-ab_ses-1 sub-ab_ses-2"],
        ["ED_p7 ES_p7", "ED_p8"],
        ["siteA_case1", "siteB_case1_x siteB_case1_y"],
        ["GLI-00001-000 GLI-00001-001", "GLI-00002-000"],
        ["knee01a knee01b", "knee02a"],
        ["ab_2020-01-31 ab_2021-03-02", "cd_2020-01-31", "ef_2020-01-31"],
        ["12_left 12_right", "13_pre 13_post 13_followup2"],
        [f"organ_{n:03}" for n in range(6)],
        [f"{organ}_{n}" for organ in ("lung", "liver", "spleen") for n in range(20)],
        [f"{split}_{n}" for split in ("train", "test") for n in range(4)],
        ["left_atrium_1", "left_atrium_2", "ct_20200101", "ct_20200102"],
    ],
)
def test_names_tell_patients(patients):
    found = {frozenset(group) for group in by_name(" ".join(patients).split()) if group[1:]}
    assert found == {frozenset(each.split()) for each in patients if " " in each}


def test_folders_tell_patients_and_their_names_are_not_kept(project_of):
    project = project_of("Alder/x1", "Alder/y2", "Birch/z3", "Cedar/w4")
    project.set_aside(["y2"])
    assert project.validation.names() == {"x1", "y2"}
    assert "Alder" not in (project.root / "validation.json").read_text() + project.patients()[0].describe()


def test_batches_are_no_patients(project_of):
    assert groups(project_of("batch1/x1", "batch1/y2", "batch2/z3", "batch2/w4")) == []


def test_dicom_tells_patients_and_nothing_of_them_is_stored(tmp_path):
    for number, identity in enumerate(["MRN-5501", "MRN-7702", "MRN-5501", "Anonymous", "Anonymous"]):
        fields = {"PatientID": identity, "StudyInstanceUID": f"1.2.{number}"}
        fields["PatientName"] = "Familyname^Givenname" if "MRN" in identity else "ANON"
        save_series(tmp_path / "scans" / f"exam{number}", np.ones((4, 4, 3), np.int16), **fields)
    project = Project.create(tmp_path / "p", tmp_path / "scans")
    (patient,) = project.set_aside(["exam2"]).patients
    assert (patient.cases, patient.basis) == (("exam0", "exam2"), ("dicom",))
    stored = b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file()).lower()
    assert b"mrn" not in stored
    assert b"familyname" not in stored
    project.grouping.ignore(["dicom"])
    assert groups(project) == []


def test_corrections_hold_and_later_scans_follow_their_patient(project_of):
    project = project_of("p1_a", "p1_b", "p1_c", "p2_a", "other")
    project.set_aside(["p2_a"])
    project.same_patient(["p1_c"])
    project.same_patient(["P2_A", "other"])
    assert groups(project) == ["other p2_a", "p1_a p1_b"]
    assert project.validation.names() == {"p2_a", "other"}
    added = project_of("p2_b", "p1_d")
    assert [notice.case for notice in added.notices] == ["p2_b"]
    assert groups(project) == ["other p2_a p2_b", "p1_a p1_b"]
    assert project.put_back(["other"]) == ("other", "p2_a", "p2_b")
    assert not project.validation.names()


def test_joining_cases_parts_no_others(project_of):
    project = project_of("p1_a", "p1_b", "p2_a", "p2_b", "x", "y", "z")
    project.same_patient(["p1_a", "x"])
    project.same_patient(["x", "y"])
    project.grouping.join([["p2_a"], ["p2_b", "z"]])
    assert groups(project) == ["p1_a p1_b x y", "p2_b z"]


def test_something_is_always_left_to_train_on(project_of):
    project = project_of("p1_a", "p1_b")
    with pytest.raises(UserError, match=r"nothing to train on.*by their names"):
        project.set_aside(["p1_a"])
    assert not project.validation.names()


def test_a_random_choice_spares_half_of_the_annotated_patients(project):
    project.set_aside(patients=2)
    assert len(project.validation.names() & {"synthetic_01", "synthetic_02"}) == 1
    with pytest.raises(UserError, match="only 1 can be spared"):
        project.set_aside(patients=2)


def test_a_table_from_a_spreadsheet(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("List\nAge;Patient; Case\n3;Doe, J;a.nii.gz\n\n;;\n4;doe,  j;b\n5;Roe;c\n", "utf-8-sig")
    assert read_patient_table(path) == [["a", "b"], ["c"]]
    path.write_text("case,patient\n,Doe\n")
    with pytest.raises(UserError, match="Row 2") as error:
        read_patient_table(path)
    assert "Doe" not in str(error.value)
