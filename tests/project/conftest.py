from contextlib import contextmanager

import pytest


@pytest.fixture
def file_size_limit():
    """Inside it, writes fail part-way as on a full disk, also in the processes that start there."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limit(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limit
