import numpy as np
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.session.layers import ceiling


def test_a_maps_scale_does_not_depend_on_how_much_faint_background_it_has():
    def scale(depth):
        doubt = np.ones((10, 10, depth), np.uint8)
        doubt[..., 0] = np.arange(1, 101).reshape(10, 10)
        return ceiling("conflict", Volume(doubt, Grid.unplaced(doubt.shape, None)))

    assert 80 / 255 < scale(1) == scale(2000) < 100 / 255
