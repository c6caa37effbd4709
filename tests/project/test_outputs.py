import csv

import pytest
from evidential_seg import UserError
from evidential_seg.project.outputs import OutputFolder


def write(root, text):
    out = OutputFolder(root)
    with out.writing(out.mask_path("a")) as path:
        path.write_text(text)
    return out.mask_path("a")


def test_our_file_is_replaced_until_the_user_edits_it(tmp_path):
    write(tmp_path, "first")
    path = write(tmp_path, "second")
    assert path.read_text() == "second"
    path.write_text("corrected")
    with pytest.raises(UserError, match="edited"):
        write(tmp_path, "third")
    OutputFolder(tmp_path).remove_if_ours(path)
    assert path.read_text() == "corrected"


def test_a_folder_of_masks_is_refused_even_if_no_name_collides(cohort):
    out = OutputFolder(cohort.labels)
    with pytest.raises(UserError, match="synthetic_01"):
        out.check_free([out.mask_path("other")])


def test_the_table_keeps_earlier_cases_and_runs_no_formula(tmp_path):
    OutputFolder(tmp_path).update_table(["case", "=x_ml"], [["=1+1", "1"], ["Zoë, 2", "2"]])
    OutputFolder(tmp_path).update_table(["case", "=x_ml"], [["=1+1", "3"]])
    rows = list(csv.reader((tmp_path / "cases.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows == [["case", "'=x_ml"], ["'=1+1", "3"], ["Zoë, 2", "2"]]


def test_what_another_job_has_just_written_is_ours_too(tmp_path):
    out = OutputFolder(tmp_path)
    path = write(tmp_path, "first")
    with out.writing(path) as partial:
        partial.write_text("second")
    assert path.read_text() == "second"
