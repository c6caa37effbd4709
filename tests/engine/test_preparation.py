import numpy as np
import pytest
import torch
from evidential_seg.engine.pieces import keep_largest_pieces
from evidential_seg.engine.preparation import Frame, prepare_image, prepare_labels
from evidential_seg.engine.resampling import Resampler, split, whole
from evidential_seg.specs.plan import Preparation
from torch.testing import assert_close

from tests.engine.scenes import scene


def coarse(shape, spacing=2.0):
    preparation = Preparation(spacing=(spacing,) * 3, ct_windows=(None,))
    return Frame.of(preparation, shape, (1, 1, 1)), preparation


@pytest.mark.parametrize("size", [(7, 30), (40, 11), (17, 23)])
def test_resampling_equals_torch_bicubic(size):
    values = torch.randn(1, 2, 17, 23)
    expected = torch.nn.functional.interpolate(values, size, mode="bicubic", antialias=True)
    assert_close(Resampler.between((17, 23), size)(values), expected, atol=1e-4, rtol=0)


def test_resampling_box_by_box_equals_resampling_at_once():
    values, resample = torch.randn(9, 14, 6), Resampler.between((9, 14, 6), (20, 9, 6))
    pieced = torch.full((20, 9, 6), torch.nan)
    for box in split(whole(pieced.shape), 50):
        part, needed = resample.for_output(box)
        pieced[box] = part(values[needed])
    assert_close(pieced, resample(values))


def test_mr_scale_and_offset_change_nothing():
    image, _ = scene(0)
    frame, preparation = coarse(image.shape[1:])
    assert_close(
        *(prepare_image(scaled, frame, preparation) for scaled in (image, image * 1e4 + 50)),
        atol=0.01,
        rtol=0,
    )


@pytest.mark.parametrize("level", [0, 300])
def test_a_blank_scan_stays_finite(level):
    assert prepare_image(np.full((1, 8, 8, 8), level), *coarse((8, 8, 8))).isfinite().all()


def test_a_lone_painted_slice_survives_a_coarser_grid_and_the_rest_stays_unknown():
    labels = np.full((18, 18, 18), -1)
    labels[:, :, 7] = 0
    labels[6:12, 6:12, 7] = 2
    prepared = prepare_labels(labels, coarse(labels.shape, 3.0)[0]).numpy()
    assert (prepared[2:4, 2:4, 2] == 2).all() and prepared[0, 0, 2] == 0
    assert (np.delete(prepared, 2, axis=2) == -1).all()


def test_removed_pieces_are_counted_and_marked_but_only_for_the_given_classes():
    mask, doubt = np.zeros((30, 12, 12), np.uint8), np.zeros((30, 12, 12), np.uint8)
    mask[1:9, :8, :8], mask[12:15, 3:6, 3:6], mask[20, 0, 0] = 1, 1, 1
    mask[24, 5, 5], mask[28, 5, 5] = 2, 2
    assert keep_largest_pieces(mask, {1}, doubt) == [(1, 27, (13, 4, 4))]
    assert np.bincount(mask.ravel())[1:].tolist() == [512, 2]
    assert doubt.sum() == 27 * 255 == doubt[12:15, 3:6, 3:6].sum()
