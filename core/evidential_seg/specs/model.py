"""The metadata of a model file, readable without torch."""

import json
from pathlib import Path

from pydantic import Field

from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import LabelClass, RegionValues
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.limits import check_plan
from evidential_seg.specs.plan import Plan
from evidential_seg.specs.version import VERSION

MODEL_FORMAT = 1
METADATA_KEY = "evidential_seg"
_HEADER_LIMIT = 100_000_000  # safetensors' own


class ModelMetadata(Spec):
    """Holds no case name or path: model files are passed around."""

    format: int = MODEL_FORMAT
    release: str = VERSION
    torch: str = ""
    """The release of torch that trained it."""
    id: str
    """Differs between any two saved sets of weights."""
    parent_id: str | None = None
    """The model that this one continued from."""
    plan: Plan
    classes: tuple[LabelClass, ...]
    regions: RegionValues = Field(default_factory=dict)
    """The project's, when the model was exported."""
    channels: tuple[str, ...]
    steps: int
    labelled_cases: int
    unlabelled_cases: int


def read_model_metadata(path: Path) -> ModelMetadata:
    """Reads only the JSON header, by hand because Slicer's Python has no safetensors."""
    try:
        with path.open("rb") as file:
            header = file.read(min(int.from_bytes(file.read(8), "little"), _HEADER_LIMIT))
        fields = json.loads(json.loads(header)["__metadata__"][METADATA_KEY])
        if fields["format"] > MODEL_FORMAT:
            raise UserError(
                f"{path.name} has model format {fields['format']}; this release reads up to {MODEL_FORMAT}.",
                "Update Evidential Seg.",
            )
        metadata, size = ModelMetadata.model_validate(fields), path.stat().st_size
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(
            f"{path} is not a readable Evidential Seg model.",
            "Give a project folder, or a .safetensors file that training wrote.",
        ) from error
    check_plan(metadata.plan, len(metadata.channels), len(metadata.classes), path, weights=size)
    return metadata
