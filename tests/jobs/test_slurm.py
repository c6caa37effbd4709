import shutil
import sys

import pytest
from evidential_seg import UserError
from evidential_seg.cli import main
from evidential_seg.jobs import slurm as asking
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.jobs.log import EventLog
from evidential_seg.specs.model import read_model_metadata
from evidential_seg.workbench.session import Session

from tests.jobs.one_node_slurm import UnavailableError, cancel_all, running_slurm, slurm

SMALL_JOB = {"cpus-per-task": 1, "mem": "4G"}


@pytest.fixture(scope="module")
def daemons():
    try:
        with running_slurm():
            yield
    except UnavailableError as error:
        pytest.skip(f"Slurm cannot run here: {error}")


@pytest.fixture
def project(daemons, project, monkeypatch):
    monkeypatch.setattr(asking, "_ASK_EVERY_SECONDS", 0.3)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    moved = project.open(shutil.copytree(project.root, project.root.with_name("Ana's $HOME; project")))
    moved.interpreter = Interpreter(slurm=SMALL_JOB)
    yield moved
    cancel_all()


def take_the_node(partition):
    options = ["--parsable", "--exclusive", "--output=/dev/null", f"--partition={partition}"]
    return slurm("sbatch", *options, "--wrap=sleep 300")


def events_of(job, kind):
    return [event for event in EventLog(job.events_path).read_new() if event.kind == kind]


def test_a_run_waits_is_pre_empted_times_out_and_goes_on_until_stopped(project, wait_until):
    other = take_the_node("usual")
    job = project.train(minutes=10, device="cpu", background=True)
    wait_until(lambda: "Resources" in project.status().live.describe())
    assert project.status().runs[-1].state == "queued"
    slurm("scancel", other)
    wait_until(lambda: job.status().step)
    number = slurm("squeue", "--noheader", "--format=%i")
    (dequeued,), first = events_of(job, "dequeued"), events_of(job, "progress")[0]
    assert first.time + first.seconds_left == pytest.approx(dequeued.time + 600, abs=2)
    assert job.status().started_at == dequeued.time

    def comes_back():
        wait_until(lambda: "job " in job.status().describe())
        saved = job.status().step
        assert read_model_metadata(project.runs.current_model_path()).steps == saved
        assert saved == events_of(job, "progress")[-1].step
        slurm("scancel", "--me", "--partition=urgent")
        wait_until(lambda: job.status().step > saved)

    take_the_node("urgent")
    comes_back()
    slurm("scancel", "--signal=USR2", number)  # What Slurm sends shortly before the time limit.
    comes_back()

    assert project.stop().status().state == "stopped"
    steps = [event.step for event in events_of(job, "progress")]
    assert steps == sorted(set(steps)) and len(events_of(job, "ended")) == 1
    wait_until(lambda: not slurm("squeue", "--noheader"))


def test_stop_takes_a_run_out_of_the_queue_and_it_resumes_anywhere(project, tmp_path):
    take_the_node("usual")
    job = project.train(steps=2, device="cpu", predict=False, background=True)
    copy = Job(shutil.copytree(job.folder, tmp_path / "copy"))
    assert copy.status().state == "interrupted"
    copy.stop(force=True)
    assert "evseg" in slurm("squeue", "--format=%j")
    assert project.stop().status().state == "stopped"
    assert "evseg" not in slurm("squeue", "--format=%j")
    project.interpreter = Interpreter()
    assert project.resume().status().step == 2


def test_the_panels_show_a_queued_run_and_stop_it(project, wait_until):
    take_the_node("usual")
    project.train(steps=2, device="cpu", background=True)
    session = Session()
    session.open(project.root)
    wait_until(lambda: session.poll() or session.training.is_training)
    assert session.training.status.describe().startswith("Queued: waiting for Slurm")
    session.training.stop()
    wait_until(lambda: session.poll() or session.training.can_resume)
    assert session.training.status.state == "stopped" and "evseg" not in slurm("squeue", "--format=%j")
    session.close()


def test_a_run_that_is_cancelled_in_slurm_says_so(project):
    take_the_node("usual")
    job = project.train(steps=2, device="cpu", background=True)
    cancel_all()
    with pytest.raises(UserError, match=r"job \d+ was cancelled"):
        job.wait()


def test_a_run_stopped_from_a_machine_without_slurm_never_starts(project, wait_until, monkeypatch):
    other = take_the_node("usual")
    job = project.train(steps=2, device="cpu", background=True)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("PATH", "")
        assert job.status().state == "queued"
        assert project.stop().status().state == "stopped"
    assert "evseg" in slurm("squeue", "--format=%j")
    slurm("scancel", other)
    wait_until(lambda: not slurm("squeue", "--noheader"))
    assert events_of(job, "dequeued") == []


def test_a_model_file_predicts_into_a_folder_from_the_command_line(project, trained, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    scan, out = project.cases.all()[0].reference.path, tmp_path / "out"
    command = [
        "predict",
        trained.runs.current_model_path(),
        "--images",
        scan,
        "--out",
        out,
        "--device",
        "cpu",
    ]
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, command), "--sbatch", "mem=4G"])
    assert (out / scan.name).exists()
    (job,) = map(Job, (tmp_path / ".cache" / "evseg").iterdir())
    assert events_of(job, "dequeued")


@pytest.mark.parametrize(
    ("options", "device", "message"),
    [({"partition": "absent"}, "cpu", "invalid partition"), ({}, "auto", "Slurm refused.*gres")],
)
def test_slurms_refusal_is_passed_on(project, options, device, message):
    project.interpreter = Interpreter(slurm=options)
    with pytest.raises(UserError, match=message):
        project.train(steps=1, device=device, background=True)
    assert project.live_job() is None


@pytest.mark.parametrize("options", [{"comment": "a\ntouch b"}, {"a\nb": 1}, {"job-name": "x"}, {"p": "gpu"}])
def test_bad_options_leave_no_run(project, options):
    project.interpreter = Interpreter(slurm=options)
    with pytest.raises(UserError, match="sbatch"):
        project.train(steps=1)
    assert project.runs.all() == []


def test_a_missing_submitit_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    with pytest.raises(UserError, match="pip install submitit"):
        project.train(steps=1)
