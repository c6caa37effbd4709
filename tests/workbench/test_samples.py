import shutil

import pytest
from evidential_seg.workbench.samples import sample_named


@pytest.fixture
def sample(sample_server):
    return sample_named("hippocampus")


def test_only_labelled_and_held_out_scans_get_their_own_masks(sample, shared_cohort, tmp_path):
    project, cohort = sample.project(tmp_path), sample.cohort(tmp_path)
    assert [case.annotation for case in project.status().cases] == ["complete", "complete", "none"]
    for kind in ("test_images", "test_truth"):
        (held_out,) = getattr(cohort, kind).iterdir()
        assert held_out.name == "hippocampus_004.nii.gz"
        assert held_out.read_bytes() == (getattr(shared_cohort, kind) / "synthetic_06.nii.gz").read_bytes()
    assert "Vanderbilt" in (cohort.images.parent / "CREDIT.txt").read_text(encoding="utf-8")


def test_it_is_downloaded_once_and_no_edit_is_lost(sample, sample_server, tmp_path):
    sample.project(tmp_path).classes.add("mine")
    first, second = sorted(sample.cohort(tmp_path).labels.iterdir())
    first.write_bytes(b"edited")
    second.unlink()
    sample.project(tmp_path)
    assert second.exists() and first.read_bytes() == b"edited"
    shutil.rmtree(tmp_path / "cache")
    assert sample.project(tmp_path).classes.all()[-1].name == "mine"
    assert sample_server.requests == 1


@pytest.mark.parametrize(("is_sound", "requests"), [(True, 0), (False, 1)])
def test_a_copy_in_the_cache_is_used_if_it_is_sound(sample, sample_server, tmp_path, is_sound, requests):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/Task04_Hippocampus.tar").write_bytes(sample_server.archive[: None if is_sound else 9])
    assert len(sample.project(tmp_path).cases.all()) == 3
    assert sample_server.requests == requests


def test_progress_counts_the_megabytes(sample, sample_server, tmp_path, monkeypatch):
    monkeypatch.setattr("evidential_seg.workbench.downloading._MEGABYTE", len(sample_server.archive) // 4)
    shown = []
    sample.write(tmp_path, lambda items, title: (shown.append((item, len(items))) for item in items))
    assert shown == [(0, 4), (1, 4), (2, 4), (3, 4)]
