import numpy as np
import pytest
from evidential_seg.engine.drift import Drift


def labels_of(size):
    return (np.arange(10_000) < size).astype(np.int16)


@pytest.mark.parametrize("cautious_at_first", [True, False])
def test_labels_that_feed_on_themselves_keep_their_size(cautious_at_first):
    drift, size = Drift(cautious_at_first), 1000
    for _ in range(100):
        for scan in "abcde":
            size *= 0.99 if drift.calls_for_caution(scan) else 1.004
            drift.note(scan, labels_of(size))
    assert 900 < size < 1100


def test_one_failed_first_label_is_outvoted_and_a_new_scan_follows_the_plan():
    drift = Drift(cautious_at_first=True)
    for scan, sizes in {"failed": (10, 5000), "b": (1000, 990), "c": (1000, 990)}.items():
        for size in sizes:
            drift.note(scan, labels_of(size))
    assert not drift.calls_for_caution("b")
    assert drift.calls_for_caution("new")
