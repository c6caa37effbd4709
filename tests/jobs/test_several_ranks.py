import csv
import ipaddress
import sys
from collections import Counter

import psutil
import pytest
from evidential_seg import UserError
from evidential_seg.jobs import node
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.jobs.liveness import PROCESS_FILE, ProcessRecord, is_alive
from evidential_seg.jobs.log import EventLog
from evidential_seg.project.outputs import OutputFolder
from evidential_seg.specs.records import read_record


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the ranks are kept on the loopback interface by its POSIX name")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", next(n for n in psutil.net_if_addrs() if n.startswith("lo")))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux do ranks keep to loopback by themselves")
def test_a_run_on_two_ranks_opens_no_outside_port_and_ends_when_one_dies(project, wait_until, monkeypatch):
    monkeypatch.delenv("GLOO_SOCKET_IFNAME")
    project.interpreter = Interpreter(gpus=2)
    job = project.train(steps=10**6, device="cpu", background=True)
    wait_until(lambda: job.status().step or not job.status().is_live)
    assert "2 processes" in job.status().plan[-1]
    torchrun = psutil.Process(read_record(job.folder / PROCESS_FILE, ProcessRecord).pid)
    first, second = torchrun.children()
    addresses = [each.laddr.ip for process in (torchrun, first, second) for each in process.net_connections()]
    assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses)
    second.kill()
    with pytest.raises(UserError):
        job.wait()
    wait_until(lambda: not first.is_running() and not torchrun.is_running())


def test_two_machines_train_and_share_the_predicting(project, wait_until):
    project.interpreter = Interpreter(nodes=2)
    job = project.train(steps=12, device="cpu", background=True)
    assert "evseg join" in project.status().live.describe()
    status = node.join(project.live_job()).status()
    assert (status.state, status.step, status.predicted, status.to_predict) == ("finished", 12, 4, 4)
    kinds = Counter(event.kind for event in EventLog(job.events_path).read_new())
    assert {kinds[kind] for kind in ("dequeued", "planned", "trained", "predicting", "ended")} == {1}
    overview = project.status()
    assert {case.predicted_by for case in overview.cases} == {overview.runs[-1].model_id}
    wait_until(lambda: not is_alive(job.folder), seconds=60)
    with pytest.raises(UserError, match="No job is waiting"):
        node.join(project.live_job())


def test_two_ranks_fill_one_folder_and_one_table(trained_copy, tmp_path):
    trained_copy.interpreter = Interpreter(gpus=2)
    trained_copy.predict(out=tmp_path / "out", device="cpu")
    with (tmp_path / "out" / "cases.csv").open() as file:
        names = [row["case"] for row in csv.DictReader(file)]
    assert names == [case.name for case in trained_copy.cases.all()]
    out = OutputFolder(tmp_path / "out")
    assert all(out.mask_path(name).exists() for name in names)
    out.check_free([out.root / "cases.csv"])  # Raises if the ledger lacks a file.


def test_more_gpus_than_there_are_is_one_clear_error(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    project.interpreter = Interpreter(gpus=2)
    with pytest.raises(UserError, match="finds 0 CUDA devices here, and the job needs 2"):
        project.train(steps=1)


@pytest.mark.parametrize("counts", [{"gpus": 0}, {"nodes": -1}, {"gpus": 1.5}])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(UserError, match="whole number"):
        Interpreter(**counts)
