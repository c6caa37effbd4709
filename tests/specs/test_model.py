"""Model files as someone else might send them."""

import json
from functools import reduce
from operator import getitem

import pytest
from evidential_seg import UserError, predict
from evidential_seg.specs.model import METADATA_KEY, read_model_metadata
from safetensors.numpy import load_file, save_file


@pytest.fixture
def altered(trained, tmp_path):
    def alter(field, value):
        source = trained.runs.current_model_path()
        fields = read_model_metadata(source).model_dump(mode="json")
        *parents, name = field.split(".")
        holder = reduce(getitem, parents, fields)
        holder[name] = [value] * len(holder[name]) if isinstance(holder[name], list) else value
        save_file(load_file(source), tmp_path / "model.safetensors", {METADATA_KEY: json.dumps(fields)})
        return tmp_path / "model.safetensors"

    return alter


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("format", 2, "model format 2"),
        ("plan.network.widths", 1000, "weights"),
        ("plan.network.depth", 10**6, "depth"),
        ("plan.window", 10**5, "voxels in a window"),
        ("plan.window_stride", 0, "zero"),
        ("plan.batch", 10**9, "voxels in a batch"),
        ("plan.preparation.spacing", float("nan"), "zero, negative or enormous"),
        ("plan.preparation.slice_axis", 7, "axes"),
        ("classes", {"value": 2**40, "name": "a", "colour": "#000000"}, "not a readable"),
    ],
)
def test_an_absurd_or_newer_model_is_refused_from_its_header(altered, field, value, message):
    with pytest.raises(UserError, match=message):
        read_model_metadata(altered(field, value))


def test_a_spacing_that_would_blow_a_scan_up_is_refused(altered, cohort, tmp_path):
    job = predict(altered("plan.preparation.spacing", 1e-4), cohort.test_images, tmp_path / "out")
    assert ["far too large" in problem.cause for problem in job.status().problems] == [True, True]
