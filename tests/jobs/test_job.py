import os
import shutil
import socket
import time
from pathlib import Path

import evidential_seg
import psutil
import pytest
from evidential_seg import UserError
from evidential_seg.jobs.job import Job
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.jobs.liveness import HEARTBEAT_FILE, PROCESS_FILE, ProcessRecord
from evidential_seg.jobs.log import EventLog
from evidential_seg.specs.events import Notice, Started
from evidential_seg.specs.records import read_record, write_record


def job_of(folder, host, created):
    job = Job(folder)
    EventLog(job.events_path).append(Started())
    (folder / HEARTBEAT_FILE).touch()
    record = ProcessRecord(host=host, pid=os.getpid(), created=created, folder=str(folder))
    write_record(folder / PROCESS_FILE, record)
    return job


def test_a_reused_process_id_is_not_taken_for_the_job(tmp_path):
    created = psutil.Process().create_time()
    assert job_of(tmp_path, socket.gethostname(), created).status().is_live
    assert job_of(tmp_path, socket.gethostname(), created - 60).status().state == "interrupted"


def test_a_job_on_another_machine_lives_while_its_heart_beats(tmp_path):
    job = job_of(tmp_path, "another machine", 0)
    assert job.status().is_live
    os.utime(tmp_path / HEARTBEAT_FILE, (0, 0))
    assert job.status().state == "interrupted"


def test_a_copy_of_a_live_job_is_not_live(tmp_path):
    (tmp_path / "job").mkdir()
    job = job_of(tmp_path / "job", socket.gethostname(), psutil.Process().create_time())
    assert Job(shutil.copytree(job.folder, tmp_path / "copy")).status().state == "interrupted"


def test_a_job_whose_launcher_died_is_soon_known_to_be_dead(tmp_path):
    (tmp_path / HEARTBEAT_FILE).touch()
    assert Job(tmp_path).status().is_live
    os.utime(tmp_path / HEARTBEAT_FILE, (time.time() - 15,) * 2)
    assert Job(tmp_path).status().state == "interrupted"


def test_half_a_line_hides_no_later_event(tmp_path):
    log = EventLog(tmp_path / "log")
    (tmp_path / "log").write_text('{"kind": "progr')
    assert log.read_new() == []
    events = [Started(), Notice(text="two\nlines")]
    for event in events:
        log.append(event)
    assert log.read_new() == events


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("specs/version.py", 'VERSION = "9.9"', r"has Evidential Seg 9\.9"),
        ("engine/__init__.py", "import absent_library", "ModuleNotFoundError.*absent_library"),
        ("__init__.py", "import sys; sys.exit('a broken installation')", "a broken installation"),
    ],
)
def test_a_bad_engine_environment_shows_its_real_error(project, tmp_path, file, text, message):
    other = shutil.copytree(Path(evidential_seg.__file__).parent, tmp_path / "other" / "evidential_seg")
    (other / file).write_text(text)
    project.interpreter = Interpreter(environment={**os.environ, "PYTHONPATH": str(other.parent)})
    with pytest.raises(UserError, match=message):
        project.train(steps=1)


def test_a_missing_interpreter_leaves_no_run(project):
    project.interpreter = Interpreter(project.root / "python")
    with pytest.raises(UserError, match="no Python"):
        project.train(steps=1)
    assert project.runs.all() == []


def test_an_engine_that_does_not_answer_can_be_killed(project, wait_until):
    job = project.train(steps=10**6, background=True)
    process = psutil.Process(read_record(job.folder / PROCESS_FILE, ProcessRecord).pid)
    process.suspend()
    assert project.stop(force=True).status().state == "stopped"
    wait_until(lambda: not process.is_running())
