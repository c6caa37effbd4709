import numpy as np
import pytest
from evidential_seg.project.predictions import Findings


@pytest.fixture
def store_prediction():
    """Stores a given mask as the prediction of the project's current run."""

    def store(project, name, mask, *, model="m", dice=0.9, doubt=None, preview=False):
        voxels = {value: int((mask == value).sum()) for value in project.classes.values()}
        findings = Findings(
            model_id=model, method="etc", classes=project.classes.all(), estimated_dice=dice, voxels=voxels
        )
        maps = {"uncertainty": np.zeros(mask.shape, np.uint8) if doubt is None else doubt}
        project.predictions.save(
            project.cases.get(name), findings, {"mask": mask.astype(np.uint8)}, maps, preview=preview
        )

    return store
