import numpy as np
import pytest
from evidential_seg.review.metrics import score
from medpy.metric import binary
from scipy import ndimage


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("shape", "margin"), [((19, 14, 9), 0), ((12, 15, 7), 3), ((25, 31), 2)])
def test_scores_agree_with_medpy(seed, shape, margin):
    random = np.random.default_rng(seed)
    a, b = (np.pad(ndimage.gaussian_filter(random.normal(size=shape), 1.5) > 0.03, margin) for _ in range(2))
    spacing = random.uniform(0.5, 4, len(shape))
    ours = score(*(np.atleast_3d(mask) for mask in (a, b)), [*spacing, 1][:3])
    theirs = binary.dc(a, b), binary.jc(a, b), binary.asd(a, b, spacing), binary.hd95(a, b, spacing)
    assert (ours.dice, ours.jaccard, ours.asd, ours.hd95) == pytest.approx(theirs)


def test_an_empty_mask_gets_the_worst_score():
    empty, full = np.zeros((3, 4, 6), bool), np.ones((3, 4, 6), bool)
    for result in (score(empty, full, (1, 1, 2)), score(full, empty, (1, 1, 2))):
        assert (result.dice, result.asd, result.hd95, result.one_empty) == (0, 13, 13, True)
    assert score(empty, empty, (1, 1, 2)) is None
