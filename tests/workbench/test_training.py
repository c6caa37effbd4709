"""Whole runs, in the real engine process."""

import nibabel as nib
import numpy as np
import psutil
import pytest
from evidential_seg import Project, UserError
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.liveness import PROCESS_FILE, ProcessRecord
from evidential_seg.specs.methods import METHODS
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.specs.records import read_record


def predicted_cases(job):
    events = []
    job.poll(lambda event, status: events.append(event))
    return [event.case for event in events if event.kind == "predicted"]


def test_a_run_ends_by_predicting_the_focus_case_then_the_unlabelled_ones(trained):
    assert [name[-1] for name in predicted_cases(Job(trained.runs.get(1).folder))] == ["2", "3", "4", "1"]
    status, case = trained.status(), trained.cases.get("synthetic_03")
    assert {each.predicted_by for each in status.cases} == {status.runs[0].model_id}
    method = METHODS["etc"]
    assert set(trained.predictions.get(case).layers) == {
        "mask",
        *(o.name for o in method.branches + method.maps),
    }
    assert 0 < trained.predictions.load(case, "uncertainty").array.max() <= 1.001


def test_only_stale_predictions_are_made_again(trained_copy):
    (trained_copy.root / "predictions" / "synthetic_03" / "prediction.json").write_text("")
    assert predicted_cases(Job(trained_copy.predict().folder)) == ["synthetic_03"]
    assert len(list(trained_copy.root.glob("predictions/synthetic_03/*/mask.nii.gz"))) == 1


def test_the_next_run_continues_and_names_its_drafts(trained_copy):
    case = trained_copy.cases.get("synthetic_03")
    trained_copy.annotations.save(case, trained_copy.predictions.load(case), "draft", based_on=0)
    job = trained_copy.train(steps=2, predict=False)
    assert job.task.revisions == {"synthetic_01": 1, "synthetic_02": 1}
    assert "synthetic_03" in [notice.case for notice in job.status().notices if "draft" in notice.text]
    first, second = (read_model_metadata(run.model_path) for run in trained_copy.runs.all())
    assert second.parent_id == first.id


def test_a_run_previews_refuses_a_second_and_resumes_after_a_kill(project, wait_until):
    case = project.cases.get("synthetic_03")
    project.focus = case.name
    job = project.train(steps=10**6, background=True)
    with pytest.raises(UserError, match="still going"):
        Project.open(project.root).train(steps=1)
    wait_until(lambda: project.predictions.get(case) or not job.status().is_live)
    assert project.predictions.get(case).preview

    psutil.Process(read_record(job.folder / PROCESS_FILE, ProcessRecord).pid).kill()
    wait_until(lambda: project.live_job() is None)
    assert job.status().state == "interrupted"
    killed_at = job.status().step

    resumed = project.resume(background=True)
    wait_until(lambda: resumed.status().step > killed_at or not resumed.status().is_live)
    assert Project.open(project.root).stop().status().state == "stopped"
    assert read_model_metadata(project.runs.current_model_path()).steps > killed_at


def test_a_scan_with_nan_is_reported_and_the_others_go_on(project, cohort):
    path = cohort.images / "synthetic_02.nii.gz"
    image = nib.load(path)
    array = image.get_fdata(dtype=np.float32)
    array[1, 2, 3] = np.nan
    nib.save(nib.Nifti1Image(array, image.affine), path)
    project.confirm("synthetic_02")
    status = project.train(steps=2).status()
    assert (status.state, status.predicted) == ("finished", 3)
    assert [(problem.case, "NaN" in problem.cause) for problem in status.problems] == [("synthetic_02", True)]


def test_nothing_starts_without_labels_or_a_model(cohort, tmp_path):
    project = Project.create(tmp_path / "p", cohort.images)
    for verb, message in (
        (project.train, "annotated"),
        (project.predict, "no model"),
        (project.resume, "no unf"),
    ):
        with pytest.raises(UserError, match=message):
            verb()
    assert project.runs.all() == []
