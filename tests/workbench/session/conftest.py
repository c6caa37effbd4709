import pytest
from evidential_seg.workbench.session import Session


@pytest.fixture
def open_session(wait_until):
    """Makes sessions that have `told`, their messages, and `until`, which polls as a panel would."""
    sessions = []

    def open_one(project, case="synthetic_03"):
        session = Session()
        session.told = []
        session.messages.posted.connect(session.told.append)
        session.until = lambda condition: (
            wait_until(lambda: session.poll() or condition()),
            session.settle(),
        )
        session.open(project.root)
        session.scans.open(case)
        session.settle()
        sessions.append(session)
        return session

    yield open_one
    for session in sessions:
        session.close()


@pytest.fixture
def stored():
    """A case's voxels as training would get them, or those of its latest revision."""

    def read(project, name="synthetic_03", *, latest=False):
        case = project.cases.get(name)
        revision = project.annotations.latest(case) if latest else project.annotations.for_training(case)
        return project.annotations.load(case, revision.number).array

    return read
