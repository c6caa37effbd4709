"""Validation, going back and comparing, in the real engine process."""

import csv
import json
import shutil

import pytest
from evidential_seg import UserError, evaluate
from evidential_seg.project.annotations import Origin


def add_held_out(project, cohort):
    project.add(cohort.test_images, cohort.test_truth)
    project.set_aside(["synthetic_05", "synthetic_06"])


def test_validation_counts_only_for_an_ancestry_that_never_saw_it(
    trained_copy, shared_cohort, evseg, tmp_path
):
    project, root = trained_copy, trained_copy.root
    add_held_out(project, shared_cohort)
    evseg("regions", root, "--add", "both=bean+2")
    assert "from scratch" in evseg("validation", root, "--add", "synthetic_02,synthetic_03").err
    case = project.cases.get("synthetic_03")
    accepted = Origin(kind="accepted", model_id="any")
    project.annotations.save(case, project.predictions.load(case), "complete", based_on=0, origin=accepted)

    scratch = project.train(steps=2, from_scratch=True, predict=False)
    assert scratch.task.cases == ("synthetic_01", "synthetic_04")
    evseg("use", root, 1, "--no-predict")
    assert project.runs.current_model_path() == project.runs.get(1).model_path
    assert "on 2 validation cases" in evseg("train", root, "--steps", 2, "--no-predict").out
    history = json.loads(evseg("runs", root, "--json").out)
    assert "accepted" in history["unusable"]["synthetic_03"]
    assert [
        (run["continued_from"], run["scores"]["overall"]["cases"], run["current"]) for run in history["runs"]
    ] == [
        (None, 2, False),
        (None, 3, False),
        (1, 2, True),
    ]
    assert history["runs"][2]["seen"] == ["synthetic_02", "synthetic_03"]
    assert history["runs"][1]["against_current"]["cases"] == 2

    project.predict(shared_cohort.test_images, tmp_path / "out")
    direct, stored = evaluate(tmp_path / "out", shared_cohort.test_truth), project.history().runs[2].scores
    assert direct.mean_dice == pytest.approx(stored.overall.dice)
    assert direct.means["both"] == stored.means["both"]
    with (tmp_path / "out" / "cases.csv").open() as file:
        row = next(csv.DictReader(file))
    assert 0 < float(row["both_ml"]) == pytest.approx(float(row["bean_ml"]) + float(row["pearl_ml"]), 1e-4)

    case = project.cases.get("synthetic_05")
    project.annotations.restore(case, 1, based_on=1)
    assert project.history().unscored
    assert project.history().runs[2].scores.overall.cases == 1
    (project.runs.get(1).folder / "task.json").unlink()
    assert [run.scores is None for run in project.history().runs] == [True, False, True]


def test_a_comparison_resumes_and_leaves_the_project_alone(trained_copy, shared_cohort, evseg):
    project, root = trained_copy, trained_copy.root
    add_held_out(project, shared_cohort)
    before = project.status()
    job = project.compare(["etc:labelled-only"], steps=6, background=True)
    with pytest.raises(UserError, match="comparison is still going"):
        project.train(steps=1)
    job.wait()
    (first,) = job.folder.glob("*/model.safetensors")
    weights = first.read_bytes()

    printed = evseg("compare", root, "--steps", 6).out
    assert "2 validation cases" in printed
    assert "nlabelled scan" in printed
    comparison = project.comparison()
    assert (comparison.folder, first.read_bytes()) == (job.folder, weights)
    assert [(row.name, row.steps) for row in comparison.rows] == [("etc:labelled-only", 6), ("etc", 6)]
    assert comparison.rows[0].unlabelled_cases == 0
    assert set(job.task.training.cases).isdisjoint(project.validation.names())
    assert (job.folder / "comparison.png").read_bytes().startswith(b"\x89PNG")
    with (job.folder / "comparison.csv").open() as file:
        row = next(csv.DictReader(file))
    assert float(row["hd95_mm"]) == pytest.approx(comparison.rows[0].scores.overall.hd95, abs=1e-4)
    assert project.status() == before


def test_test_cases_never_reach_a_comparisons_training(project, cohort):
    for folder, test_folder in ((cohort.images, cohort.test_images), (cohort.labels, cohort.test_truth)):
        shutil.copy(folder / "synthetic_02.nii.gz", test_folder / "renamed.nii.gz")
    project.same_patient(["synthetic_02", "synthetic_04"])
    job = project.compare(test_images=cohort.test_images, test_labels=cohort.test_truth, background=True)
    project.stop(force=True)
    assert job.task.training.cases == ("synthetic_01", "synthetic_03")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare"], "nothing to score"),
        (["compare", "--methods", "etc", "nonesuch"], "nonesuch"),
        (["use", 1], "Run 1 has no model"),
        (["regions", "--add", "all=1+7"], "no class '7'"),
        (["regions", "--add", "Bean=1+2"], "already called"),
        (["validation", "--remove", "synthetic_01"], "not set aside"),
        (["patients", "--ignore", "stars"], "dicom, names, folders"),
        (["next", "--count", 0], "one or more"),
    ],
)
def test_mistakes_are_named(project, evseg, arguments, message):
    assert message in evseg(arguments[0], project.root, *arguments[1:], code=1).err
    assert project.live_job() is None


def test_next_and_trend_follow_a_correction(trained_copy, evseg):
    root = trained_copy.root
    worst, other = json.loads(evseg("next", root, "--json").out)["cases"]
    case = trained_copy.cases.get(worst["case"])
    mask = trained_copy.predictions.load(case)
    mask.array[:3, :3, :3] = 1
    trained_copy.annotations.save(case, mask, "complete", based_on=0)
    printed = evseg("next", root).out
    assert (worst["case"] in printed, other["case"] in printed) == (False, True)
    assert "biased both ways" in evseg("trend", root).out
