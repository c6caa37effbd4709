from pathlib import PurePosixPath, PureWindowsPath

import pytest
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.records import file_name, read_record
from hypothesis import example, given, settings
from hypothesis import strategies as st


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet="./\\:aC *\0", min_size=1))
@example("..")
@example("C:x")
@example("nul.txt")
def test_any_name_becomes_one_harmless_component(name):
    safe = file_name(name)
    assert safe not in (".", "..")
    assert PurePosixPath(safe).parts == PureWindowsPath(safe).parts == (safe,)
    assert not PureWindowsPath(safe).drive
    assert safe.split(".")[0] != "nul"


def test_ordinary_names_are_kept():
    assert file_name("Müller 1.2 (t0) 50%") == "Müller 1.2 (t0) 50%"


def test_a_damaged_record_is_named(tmp_path):
    (tmp_path / "a.json").write_text("{")
    with pytest.raises(UserError, match=r"a\.json is damaged"):
        read_record(tmp_path / "a.json", Problem)
