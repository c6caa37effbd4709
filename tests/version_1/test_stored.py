"""A project and a model in format 1, which every later release must open."""

import shutil
from pathlib import Path

import evidential_seg
import nibabel as nib
import numpy as np
import pytest
from evidential_seg import Project
from evidential_seg.specs.model import read_model_metadata


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")


def voxels(path):
    return np.asarray(nib.load(path).dataobj)


def test_the_project_opens_with_all_of_its_work(stored):
    project = Project.open(stored / "project")
    status = project.status()
    assert status.problems == ()
    assert [(label.value, label.name) for label in status.classes] == [(1, "bean"), (2, "pearl")]
    assert [case.annotation for case in status.cases] == ["complete", "complete", "draft"]
    assert [(run.state, run.step) for run in status.runs] == [("finished", 400)]
    assert status.cases[2].predicted_by == status.runs[0].model_id is not None
    first, _, third = project.cases.all()
    imported = voxels(stored / "scans" / "labels" / "synthetic_01.nii.gz")
    assert np.array_equal(project.annotations.load(first, 1).array, imported)
    assert np.array_equal(project.annotations.load(third, 1).array, project.predictions.load(third).array)


def test_the_model_alone_predicts_what_it_did(stored, tmp_path):
    model = shutil.copy(stored / "project" / "runs" / "0001" / "model.safetensors", tmp_path)
    evidential_seg.predict(model, stored / "scans" / "images", tmp_path / "out")
    then = voxels(next(stored.glob("project/predictions/synthetic_03/*/mask.nii.gz")))
    now = voxels(tmp_path / "out" / "synthetic_03.nii.gz")
    assert (then > 0).sum() > 100
    # Devices round differently, which moves a few voxels at the edges.
    assert (now != then).sum() <= 0.03 * (then > 0).sum()


def test_training_goes_on_in_the_project(stored):
    project = Project.open(stored / "project")
    assert project.train(steps=1, predict=False).status().problems == ()
    assert read_model_metadata(project.runs.get(2).model_path).labelled_cases == 2
