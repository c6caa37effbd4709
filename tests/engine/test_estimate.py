import pytest
import torch
from evidential_seg.engine.estimate import Sketch
from evidential_seg.engine.methods.base import Interpretation
from evidential_seg.engine.resampling import whole


def estimate(ensemble, *branches, single_piece=(), constant=()):
    """Each argument is the probability of one class along a line."""
    lines = torch.tensor([ensemble, *branches], dtype=torch.float32)
    probabilities = torch.stack([1 - lines, lines], 1)
    shape = (1, 1, len(ensemble))
    sketch = Sketch(shape, 2, len(branches))
    sketch.add(whole(shape), Interpretation(probabilities[0], probabilities[1:]))
    return sketch.estimate_dice(single_piece, constant)


def test_doubt_counts_inside_and_beside_a_structure_but_not_far_from_it():
    assert estimate([1, 0.8, 0.4, 0, 0, 0.4]) == pytest.approx(2 * 1.8 / (2 + 1.8 + 0.4))


def test_branches_that_disagree_lower_it():
    assert estimate([1, 1, 0], [1, 0, 0], [1, 1, 1]) == pytest.approx(0.5)


def test_cutting_a_speck_costs_nothing_and_cutting_a_rival_does():
    assert estimate([1] * 10 + [0] * 3 + [1], single_piece={1}) == 1
    assert estimate([1] * 10 + [0] * 3 + [1] * 8, single_piece={1}) == pytest.approx(20 / 25)


def test_an_empty_prediction_comes_first():
    assert estimate([0, 0.1]) == estimate([0, 0.1], constant={1}) == 0
