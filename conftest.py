"""What keeps the whole suite quick."""

import gc

import pytest

_ON_SCREEN = ("napari_evidential_seg", "slicer_extension")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays on one worker, for its fixtures. So do all windows, which compete for the focus."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        on_screen = any(folder in file for folder in _ON_SCREEN)
        item.add_marker(pytest.mark.xdist_group("screen" if on_screen else file))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call():
    """napari collects garbage whenever a layer goes, and would walk through every import each time."""
    gc.collect()
    gc.freeze()
