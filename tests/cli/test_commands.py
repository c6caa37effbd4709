import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from evidential_seg.volumes.answers import Answers
from evidential_seg.workbench.options import ANSWER_OPTIONS

EVSEG = [sys.executable, "-m", "evidential_seg"]


def test_init_goes_on_past_a_bad_file_and_says_so_in_its_exit_code(evseg, cohort, tmp_path):
    (cohort.images / "broken.nii.gz").write_text("no scan")
    printed = evseg("init", tmp_path / "p", "--images", cohort.images, "--labels", cohort.labels, code=3)
    assert "Problem: broken:" in printed.err
    evseg("classes", tmp_path / "p", "--rename", "1=[bold]RV", "--keep-all-pieces", "2")
    status = json.loads(evseg("status", tmp_path / "p", "--json").out)
    assert len(status["cases"]) == 4
    assert [(c["name"], c["keep_all_pieces"]) for c in status["classes"]] == [
        ("[bold]RV", False),
        ("class_2", True),
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        "status nowhere",
        "add project",
        "add project --images scans/test_images --labels project/cache",
        "add project --images nowhere",
        "add project --labels scans/labels --classes one=a",
        "add project --labels scans/labels --fourth-axis depth",
        "train project --minutes 1 --steps 1",
        "train project --minutes nan",
        "train project --dimensions 4",
        "train project --spacing 1,2",
        "train project --method none",
        "train project --resume --steps 3",
        "predict project",
        "predict project/cases.json --images scans/images",
        "evaluate scans/labels scans/labels --regions a=b",
        "classes project --rename 9=x",
        "relink project nowhere",
        "remove project nobody",
        "dismiss project synthetic_01",
        "confirm project nobody",
    ],
)
def test_bad_input_gets_one_message(evseg, project, monkeypatch, arguments):
    monkeypatch.chdir(project.root.parent)
    printed = evseg(*arguments.split(), "--json", code=1)
    error = json.loads(printed.out)["error"]
    assert printed.err == f"Error: {error['cause']} {error['remedy']}\n"


def test_every_answer_has_an_option():
    assert ANSWER_OPTIONS.keys() == Answers.model_fields.keys()


def test_predict_writes_on_the_source_grid_and_can_be_run_again(evseg, trained, cohort, tmp_path):
    out, model = tmp_path / "out", shutil.copy(trained.runs.current_model_path(), tmp_path)
    evseg("predict", model, "--images", cohort.test_images, "--out", out, "--maps")
    scan, mask = (nib.load(folder / "synthetic_05.nii.gz") for folder in (cohort.test_images, out))
    assert np.array_equal(mask.affine, scan.affine)
    row = next(csv.DictReader((out / "cases.csv").read_text().splitlines()))
    millilitres = (mask.get_fdata() == 1).sum() * np.prod(scan.header.get_zooms()) / 1000
    assert float(row["bean_ml"]) == pytest.approx(millilitres, rel=1e-4)
    assert 0 < nib.load(out / "maps/synthetic_05/uncertainty.nii.gz").get_fdata().max() <= 1.001
    assert json.loads(evseg("evaluate", out, cohort.test_truth, "--json").out)["means"]["1"]["dice"] > 0.5

    (cohort.test_images / "broken.nii.gz").write_text("no scan")
    printed = evseg("predict", trained.root, "--images", cohort.test_images, "--out", out, "--json", code=3)
    assert json.loads(printed.out)["predicted"] == 2
    assert not list(out.glob("maps/*/*"))


def test_predict_never_writes_among_scans_or_masks(evseg, trained, cohort):
    before = {path: path.read_bytes() for path in cohort.images.parent.glob("*/*")}
    for out in (cohort.test_images, cohort.test_truth, cohort.labels):
        evseg("predict", trained.root, "--images", cohort.test_images, "--out", out, code=1)
    assert {path: path.read_bytes() for path in cohort.images.parent.glob("*/*")} == before


def run_in_a_terminal_and_close_it(command):
    """Closing it sends SIGHUP to the shell and to all that the shell started."""
    if os.name == "nt":
        subprocess.run(command, check=True, creationflags=subprocess.CREATE_NEW_CONSOLE)
        return
    window, terminal = os.openpty()
    script = f"{shlex.join(map(str, command))}; echo prompt; sleep 60"

    def log_in():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup, the shell would ignore it.
        os.login_tty(terminal)

    with subprocess.Popen(["sh", "-c", script], preexec_fn=log_in) as shell:
        with os.fdopen(window, "rb") as screen:
            assert b"prompt" in (line.strip() for line in screen)
        assert shell.wait() == -signal.SIGHUP
    os.close(terminal)


def test_a_background_run_outlives_its_terminal(evseg, project, wait_until):
    run_in_a_terminal_and_close_it([*EVSEG, "train", project.root, "--steps", "1000000", "--background"])
    job = project.live_job()
    wait_until(lambda: job.status().step or not job.status().is_live)
    assert "Training" in evseg("status", project.root).out
    run = json.loads(evseg("stop", project.root, "--json").out)
    assert run["state"] == "stopped"
    assert run["model_id"]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to a single process")
def test_ctrl_c_stops_training_and_keeps_the_model(project, wait_until):
    with subprocess.Popen(
        [*EVSEG, "train", project.root, "--steps", "1000000"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(lambda: any(run.step for run in project.status().runs) or command.poll() is not None)
        command.send_signal(signal.SIGINT)
    (run,) = project.status().runs
    assert (command.returncode, run.state) == (0, "stopped")
    assert run.model.exists()


def test_status_loads_no_heavy_library(trained):
    command = [sys.executable, "-X", "importtime", *EVSEG[1:], "status", trained.root]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"torch", "numpy", "scipy", "nibabel", "SimpleITK", "matplotlib"}
