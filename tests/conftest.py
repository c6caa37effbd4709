"""Small generated cohorts and projects that tests in every folder share."""

import os
import shutil
import time

import pytest

# Threads that spin while they wait make small networks many times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

SMALL = (28, 24, 16)


@pytest.fixture(scope="session")
def shared_cohort(tmp_path_factory):
    """synthetic_01 and 02 are labelled, 03 and 04 are not, 05 and 06 are held out. Do not change it."""
    from evidential_seg.workbench.synthetic import write_cohort

    return write_cohort(tmp_path_factory.mktemp("cohort"), labelled=2, unlabelled=2, held_out=2, shape=SMALL)


@pytest.fixture
def cohort(shared_cohort, tmp_path):
    """A copy that a test may damage."""
    return shared_cohort.at(shutil.copytree(shared_cohort.images.parent, tmp_path / "scans"))


@pytest.fixture
def project(cohort, tmp_path):
    """Untrained. A job that the test leaves running is stopped."""
    project = _create(tmp_path / "project", cohort)
    yield project
    project.stop()


@pytest.fixture(scope="session")
def trained(shared_cohort, tmp_path_factory):
    """A project with one short run and its predictions. Do not change it."""
    project = _create(tmp_path_factory.mktemp("trained"), shared_cohort)
    project.focus = "synthetic_02"
    project.train(steps=200)
    return project


@pytest.fixture
def trained_copy(trained, tmp_path):
    project = trained.open(shutil.copytree(trained.root, tmp_path / "copy"))
    yield project
    project.stop()


@pytest.fixture
def sample_server(shared_cohort, tmp_path, monkeypatch):
    """Downloads come from it, and go to `tmp_path`/cache."""
    from evidential_seg.workbench import hippocampus

    from tests.sample_server import SampleServer, decathlon_archive

    with SampleServer(decathlon_archive(shared_cohort)) as server:
        monkeypatch.setattr(hippocampus, "ADDRESS", server.address)
        monkeypatch.setattr(hippocampus, "CHECKSUM", server.checksum)
        monkeypatch.setattr(hippocampus, "SPLIT", {"labelled": 2, "unlabelled": 1, "held_out": 1})
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def wait_until():
    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    return wait


def _create(path, cohort):
    from evidential_seg import Project
    from evidential_seg.workbench.synthetic import CLASSES

    return Project.create(path, cohort.images, cohort.labels, classes=CLASSES)
