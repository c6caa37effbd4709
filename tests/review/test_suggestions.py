import numpy as np
import pytest
from evidential_seg import Project
from evidential_seg.review import likeness
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume

GRID = Grid.from_affine((16, 16, 12), np.diag([1.0, 3.0, 1.0, 1.0]))
KINDS = {"a": 6, "b": 4, "c": 3, "odd": 1}


@pytest.fixture
def kinds(tmp_path):
    """Each kind of scan is bright in another corner, and each scan has a grey range of its own."""
    random = np.random.default_rng(0)
    for corner, (kind, count) in enumerate(KINDS.items()):
        for number in range(count):
            image = random.normal(0, 0.2, GRID.shape)
            image[corner // 2 * 8 :, corner % 2 * 8 :][:8, :8] += 1
            scan = Volume((image * 10.0**number).astype(np.float32), GRID)
            write_volume(tmp_path / "scans" / f"{kind}{number}.nii.gz", scan, durable=False)
    project = Project.create(tmp_path / "p", tmp_path / "scans")
    project.classes.add("thing")
    return project


def chosen(project, count):
    return [each.case for each in project.next(count).cases]


def annotate(project, name, status="complete", mask=None):
    mask = np.ones(GRID.shape, np.int16) if mask is None else mask
    project.annotations.save(project.cases.get(name), Volume(mask, GRID), status, based_on=0)


def test_first_cases_are_one_of_each_kind_and_not_the_odd_one(kinds):
    advice = kinds.next(3)
    assert (advice.stage, sorted(each.case[0] for each in advice.cases)) == ("first", ["a", "b", "c"])
    assert (advice.cases[0].slices[0].axis, advice.cases[0].slices[0].index) == (1, 8)
    annotate(kinds, "a0")
    kinds.set_aside(["b0", "b1", "b2"])
    assert chosen(kinds, 1)[0][0] == "c"
    assert set(chosen(kinds, 99)) == {case.name for case in kinds.cases.all()} - {"a0", "b0", "b1", "b2"}


def test_a_preview_does_not_shrink_the_list(kinds, store_prediction):
    before = kinds.next(3)
    store_prediction(kinds, "odd0", np.ones(GRID.shape), preview=True)
    assert kinds.next(3) == before


def test_a_patient_is_not_chosen_twice(kinds):
    kinds.same_patient([case.name for case in kinds.cases.all() if case.name[0] in "ab"])
    assert sum(name[0] in "ab" for name in chosen(kinds, 4)) == 1


def test_a_sample_is_read_once_and_a_bad_scan_blocks_nothing(kinds, monkeypatch):
    path = kinds.cases.get("odd0").reference.path
    path.write_bytes(path.read_bytes()[:2000])
    advice = kinds.next(2)
    assert ([problem.case for problem in advice.problems], len(advice.cases)) == (["odd0"], 2)
    kinds.remove("odd0")
    monkeypatch.setattr(likeness, "read_channels", None)
    monkeypatch.setattr(likeness, "_MOST_CASES", 6)
    assert "sample of 6 of 13" in kinds.next(2).notices[0].text


def test_review_takes_failures_then_doubt_of_several_kinds(kinds, store_prediction):
    doubt = np.zeros(GRID.shape, np.uint8)
    doubt[2:9, 3, 2:9], doubt[2:8, 4, 2:8], doubt[2:6, 11, 2:6] = 200, 200, 200
    for case in kinds.cases.all():
        dice = {"a": 0.8, "b": 0.82, "c": 0.95, "o": 0.0}[case.name[0]]
        store_prediction(kinds, case.name, np.full(GRID.shape, dice > 0), dice=dice, doubt=doubt)
    advice = kinds.next(3)
    assert (advice.stage, [each.case[0] for each in advice.cases]) == ("review", ["o", "a", "b"])
    assert "found nothing" in advice.cases[0].reason
    assert [(each.axis, each.index) for each in advice.cases[1].slices] == [(1, 3), (1, 11)]
    assert doubt[advice.cases[1].spots[0].index]

    known = np.full(GRID.shape, -1, np.int16)
    known[:, 3] = 0
    annotate(kinds, "odd0", "partial", known)
    assert [each.index for each in kinds.next(1).cases[0].slices] == [4, 11]
