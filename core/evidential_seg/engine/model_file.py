"""The model file: weights and JSON metadata in one safetensors file."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from evidential_seg.engine.methods import Method, build_method
from evidential_seg.engine.tensor_files import save_tensors
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import METADATA_KEY, ModelMetadata, read_model_metadata
from evidential_seg.specs.plan import Plan


def save_model(path: Path, method: Method, metadata: ModelMetadata) -> None:
    save_tensors(path, method.state_dict(), {METADATA_KEY: metadata.model_dump_json()})


def load_model(path: Path) -> tuple[Method, ModelMetadata]:
    metadata = read_model_metadata(path)
    try:
        method = build_method(metadata.plan, len(metadata.channels), len(metadata.classes) + 1)
        method.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise UserError(
            f"The weights in {path} are damaged or incomplete.", "Copy the file again."
        ) from error
    return method, metadata


def inherit_weights(
    method: Method, classes: tuple[LabelClass, ...], channels: tuple[str, ...], path: Path
) -> str | None:
    """Starts `method` from an earlier model and returns that one's id, if it is whole and sees scans alike.

    Classes and levels that it lacks start fresh.
    """
    try:
        earlier, metadata = load_model(path)
    except UserError:
        return None
    if not can_inherit(method.plan, channels, metadata):
        return None
    old_values = [0, *(label.value for label in metadata.classes)]
    weights = method.state_dict()
    for name, inherited in earlier.state_dict().items():
        if name not in weights:
            continue
        if ".classifiers." not in name:
            if weights[name].shape == inherited.shape:
                weights[name].copy_(inherited)
            continue
        for row, value in enumerate([0, *(label.value for label in classes)]):
            if value in old_values:
                weights[name][row] = inherited[old_values.index(value)]
    return metadata.id


def can_inherit(plan: Plan, channels: tuple[str, ...], earlier: ModelMetadata) -> bool:
    return earlier.channels == channels and _lineage(earlier.plan) == _lineage(plan)


def _lineage(plan: Plan) -> tuple[object, ...]:
    is_ct = [window is not None for window in plan.preparation.ct_windows]
    network = plan.dimensions, plan.network.widths[0], plan.transformer
    return plan.method, plan.recipe, network, plan.preparation.neighbours, is_ct
