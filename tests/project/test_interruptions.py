"""A few of the kills that benchmarks/kills.py makes, and a run whose model does not fit on the disk."""

import random
import shutil
from pathlib import Path

import pytest
from evidential_seg import Project, UserError
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.records import read_record

from benchmarks import damage, kills, tiny


@pytest.fixture
def stored(tmp_path):
    """Trained, with a tiny network."""
    project = Project.open(
        shutil.copytree(Path(__file__).parents[1] / "version_1/stored", tmp_path / "a") / "project"
    )
    project.interpreter = tiny.ONE_THREAD
    yield project
    project.stop(force=True)


def test_kills_while_saving_lose_nothing(stored):
    shutil.rmtree(stored.root / "annotations" / damage.PAINTED)
    assert kills.saving(stored, 3, random.Random(0))["kills"] == 3


def test_a_run_killed_after_its_last_save_keeps_its_finished_model(stored):
    run = stored.runs.get(1)
    log, model = run.folder / "events.jsonl", run.model_path.read_bytes()
    log.write_text(log.read_text().partition('"model_saved"')[0])
    assert stored.status().runs[0].state == "interrupted"
    assert stored.resume().status().state == "finished"
    assert run.model_path.read_bytes() == model


def test_a_run_whose_model_does_not_fit_says_so_and_resumes(stored, file_size_limit):
    earlier = stored.runs.get(1)
    with file_size_limit(earlier.model_path.stat().st_size // 2):
        job = tiny.start_run(stored, read_record(earlier.plan_path, Plan), steps=2)
    with pytest.raises(UserError, match=r"model\.safetensors: .* free space"):
        job.wait()
    assert stored.runs.current_model_path() == earlier.model_path
    assert not damage.leftovers(stored.root)
    assert stored.resume().status().predicted == 3
