import numpy as np
from evidential_seg.project.predictions import Findings, RemovedPiece
from evidential_seg.review.spots import doubtful_spots
from evidential_seg.specs.classes import LabelClass
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.volume import Volume

GRID = Grid.unplaced((130, 101, 20), (1, 1, 4))


def spots(doubt, *pieces):
    classes = (LabelClass(value=3, name="liver", colour="#000000"),)
    findings = Findings(
        model_id="m", method="etc", classes=classes, estimated_dice=1, voxels={}, removed_pieces=pieces
    )
    return doubtful_spots(findings, Volume(doubt, GRID))


def test_a_removed_piece_comes_first_and_a_patch_before_a_bright_speck():
    doubt = np.full(GRID.shape, 20, np.uint8)
    assert spots(doubt) == []
    doubt[100:112, 10:22, 4:7], doubt[20:28, 70:78, 12:15], doubt[60, 50, 10] = 160, 140, 255
    doubt[2:5, 2:5, 2] = 255
    piece, large, small = spots(doubt, RemovedPiece(value=3, voxels=9, centre=(3, 3, 2)))
    assert piece.index == (3, 3, 2) and "liver" in piece.reason
    assert (doubt[large.index], doubt[small.index]) == (160, 140)
