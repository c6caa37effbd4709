import nibabel as nib
import numpy as np
import pytest
from evidential_seg.engine.predictor import Predictor
from evidential_seg.project.cases import Case
from evidential_seg.specs.classes import UNKNOWN, LabelClass
from evidential_seg.volumes.source import Source
from evidential_seg.worker.arrays import predict, read_image, to_indices

CLASSES = tuple(LabelClass(value=value, name=str(value), colour="#000000") for value in (300, 4))


def test_values_become_places_in_the_class_table():
    assert to_indices(np.array([0, 4, 300, UNKNOWN, 999]), CLASSES).tolist() == [0, 2, 1, UNKNOWN, UNKNOWN]


@pytest.mark.parametrize("turn", [[[1, -1], [2, 1], [0, 1]], [[0, -1], [1, -1], [2, -1]]])
def test_a_scan_in_another_axis_order_gets_the_same_anatomy(trained, shared_cohort, tmp_path, turn):
    predictor = Predictor.load(trained.runs.current_model_path(), device="cpu")
    original = shared_cohort.test_images / "synthetic_05.nii.gz"
    nib.save(nib.load(original).as_reoriented(np.array(turn)), tmp_path / "turned.nii.gz")
    cases = [
        Case.inspect("a", {"image": Source(path=path)}) for path in (original, tmp_path / "turned.nii.gz")
    ]
    plain, turned = (predict(predictor, case, read_image(case), CLASSES, maps=True) for case in cases)
    assert plain.findings.voxels[300] == (plain.masks["mask"] == 300).sum() > 0
    for name, array in {**plain.masks, **plain.maps}.items():
        expected = nib.orientations.apply_orientation(array, turn).astype(int)
        assert np.abs({**turned.masks, **turned.maps}[name] - expected).max() <= 1
