import numpy as np
import pytest
from evidential_seg.engine import predictor as predictor_module
from evidential_seg.engine import windows
from evidential_seg.engine.predictor import Predictor
from evidential_seg.engine.trainer import train
from evidential_seg.specs.errors import UserError
from scipy import ndimage

from tests.engine.scenes import cohort, dice, job_in, scene

MM = (1, 1, 1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    job = job_in(tmp_path_factory.mktemp("model"), cohort(unlabelled=0), steps=250)
    train(job)
    return job.model_path


@pytest.fixture
def predictor(model):
    return Predictor.load(model, "cpu")


def test_a_finer_scan_is_segmented_on_its_own_grid(predictor):
    image, truth = scene(50, shape=(60, 40, 21))
    prediction = predictor.predict(image, (24 / 60, 20 / 40, 16 / 21), maps=True)
    assert min(dice(prediction.mask == index, truth == index) for index in (1, 2)) > 0.85
    assert {array.shape for array in (*prediction.branches.values(), *prediction.maps.values())} == {
        truth.shape
    }
    wrong = prediction.mask != truth
    for name, doubt in prediction.maps.items():
        assert doubt[wrong].mean() > 2 * doubt[~wrong].mean(), name


def test_an_outline_between_working_voxels_is_in_doubt(predictor):
    image, _ = scene(50, shape=(96, 80, 64))
    prediction = predictor.predict(image, (0.25, 0.25, 0.25), maps=True)
    inside = prediction.mask > 0
    outline = inside & ~ndimage.binary_erosion(inside)
    assert np.percentile(prediction.maps["uncertainty"][outline], 5) > 0.4 * 255


def test_maps_are_blank_in_plain_background(predictor):
    image, truth = scene(50)
    far = ~ndimage.binary_dilation(truth, iterations=4)
    for name, doubt in predictor.predict(image, MM, maps=True).maps.items():
        assert (doubt[far] == 0).mean() > 0.95, name


def test_the_memory_bound_changes_nothing(predictor, monkeypatch):
    image = np.tile(scene(50)[0], (1, 3, 2, 1))
    at_once = predictor.predict(image, (0.8, 0.9, 1), maps=True)
    monkeypatch.setattr(windows, "BLOCK_VALUES", 40_000)
    monkeypatch.setattr(predictor_module, "_CHUNK_VOXELS", 2_000)
    in_blocks = predictor.predict(image, (0.8, 0.9, 1), maps=True)
    assert (at_once.mask != in_blocks.mask).mean() < 1e-3
    assert np.abs(at_once.maps["conflict"].astype(int) - in_blocks.maps["conflict"]).max() <= 3


def test_a_second_piece_is_removed_and_shown_unless_switched_off(predictor):
    image = np.tile(scene(50)[0], (1, 2, 1, 1))
    cut = predictor.predict(image, MM, maps=True)
    kept = predictor.predict(image, MM, keep_all_pieces=frozenset({1, 2}))
    assert {piece.class_index for piece in cut.removed_pieces} == {1, 2} and not kept.removed_pieces
    for piece in cut.removed_pieces:
        assert (cut.mask[piece.centre], kept.mask[piece.centre]) == (0, piece.class_index)
        assert cut.maps["uncertainty"][piece.centre] == 255
    assert cut.estimated_dice < kept.estimated_dice


def test_a_missing_structure_lowers_the_estimate(predictor):
    whole, lacking = (predictor.predict(image, MM) for image in (scene(50)[0], np.zeros((1, 24, 20, 16))))
    assert lacking.estimated_dice < 0.5 < 0.75 < whole.estimated_dice


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(model, predictor):
    image = scene(50, shape=(60, 40, 21))[0]
    on_cpu, on_cuda = (
        p.predict(image, (0.4, 0.5, 0.8), maps=True) for p in (predictor, Predictor.load(model, "cuda"))
    )
    assert (on_cpu.mask != on_cuda.mask).mean() < 0.003
    assert on_cpu.estimated_dice == pytest.approx(on_cuda.estimated_dice, abs=0.01)


@pytest.mark.parametrize("kept_bytes", [0, 100, -100])
def test_a_damaged_model_gets_a_plain_message(model, tmp_path, kept_bytes):
    damaged = tmp_path / "model.safetensors"
    damaged.write_bytes(model.read_bytes()[:kept_bytes])
    with pytest.raises(UserError, match=r"model\.safetensors"):
        Predictor.load(damaged, "cpu")
