import copy

import pytest
import torch
from evidential_seg.engine.optimisers import build_optimiser, orthogonalise
from evidential_seg.specs.plan import Optimiser


@pytest.mark.parametrize("shape", [(16, 144), (128, 3456), (96, 72)])
@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_orthogonalising_keeps_the_directions_and_evens_their_sizes(shape, scale):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    sizes = torch.logspace(0, -1.3, min(shape))
    evened = left.T @ orthogonalise(scale * left * sizes @ right) @ right.T
    assert 0.6 < evened.diagonal().min() <= evened.diagonal().max() < 1.25
    assert (evened - evened.diagonal().diag()).abs().max() < 0.01


def test_a_gradient_of_rank_one_or_zero_stays_bounded():
    torch.manual_seed(0)
    assert torch.linalg.matrix_norm(orthogonalise(torch.randn(64, 1) @ torch.randn(1, 576)), 2) < 1.25
    assert not orthogonalise(torch.zeros(8, 72)).any()


def test_muon_differs_from_adamw_on_hidden_convolutions_alone():
    torch.manual_seed(0)
    start = torch.nn.Sequential(torch.nn.Conv2d(1, 8, 3), torch.nn.Conv2d(8, 8, 3), torch.nn.Conv2d(8, 2, 1))
    images, networks = torch.randn(2, 1, 9, 9), {}
    for kind in ("muon", "adamw"):
        networks[kind] = network = copy.deepcopy(start)
        settings = Optimiser(kind=kind, learning_rate=0.01, weight_decay=0.5)
        network(images).square().sum().backward()
        build_optimiser(network.parameters(), settings, torch.tensor(0.01)).step()
    muon, adamw = (dict(network.named_parameters()) for network in networks.values())
    assert [name for name in muon if not muon[name].equal(adamw[name])] == ["1.weight"]
    hidden = muon["1.weight"]
    update = 0.2 * 72**0.5 * orthogonalise(hidden.grad.flatten(1)).view_as(hidden)
    torch.testing.assert_close(hidden, start[1].weight * (1 - 0.01 * 0.5) - 0.01 * update, atol=1e-4, rtol=0)
