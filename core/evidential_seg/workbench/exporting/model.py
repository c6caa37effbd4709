"""Exporting the model as one file."""

import json
import shutil
from pathlib import Path

from evidential_seg.project.outputs import OutputFolder
from evidential_seg.project.store import Store
from evidential_seg.specs.model import METADATA_KEY
from evidential_seg.specs.records import file_name
from evidential_seg.workbench.exporting.outcome import Exported
from evidential_seg.workbench.predicting import Model

MODEL_SUFFIX = ".safetensors"


def export_model(store: Store, out: Path) -> Exported:
    """The current weights, under the class names and colours that the project has now."""
    model = Model.of(store)
    if out.suffix != MODEL_SUFFIX:
        out /= f"{file_name(store.root.name)}{MODEL_SUFFIX}"
    folder = OutputFolder(out.parent)
    folder.refuse_if_foreign(out)
    with model.path.open("rb") as source, folder.writing(out) as partial, partial.open("wb") as target:
        header = json.loads(source.read(int.from_bytes(source.read(8), "little")))
        # Training may have saved again since the metadata was read, so only these two are replaced.
        fields = json.loads(header["__metadata__"][METADATA_KEY])
        fields |= model.metadata.model_dump(include={"classes", "regions"})
        header["__metadata__"][METADATA_KEY] = json.dumps(fields)
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)  # Keeps the tensors aligned.
        target.write(len(text).to_bytes(8, "little") + text)
        shutil.copyfileobj(source, target)
    return Exported(to="model", out=out)
