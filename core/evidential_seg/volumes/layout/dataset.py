"""The dataset.json of a Decathlon or nnU-Net dataset."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evidential_seg.specs.errors import UserError

_IGNORE = "ignore"


@dataclass(frozen=True)
class Dataset:
    channel_names: tuple[str, ...] = ()
    class_names: dict[int, str] = field(default_factory=dict)
    unknown_value: int | None = None


def find_dataset(*paths: Path | None) -> Dataset:
    """From inside or beside the first of `paths` that has one."""
    for path in filter(None, paths):
        folder = path if path.is_dir() else path.parent
        beside = folder.name.lower().startswith(("images", "labels"))
        for file in (folder / "dataset.json", *([folder.parent / "dataset.json"] if beside else [])):
            if file.is_file():
                return _read(file)
    return Dataset()


def _read(file: Path) -> Dataset:
    try:
        fields = json.loads(file.read_bytes())
        channels = fields.get("channel_names") or fields.get("modality") or {}
        classes = _classes(fields.get("labels") or {})
        names = [channels[number].strip().lower() for number in sorted(channels, key=int)]
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(
            f"{file} is not a valid dataset description: {error}.",
            'Mend it and save it as UTF-8, with fields such as "labels": {"background": 0, "liver": 1}, '
            "or move it away.",
        ) from error
    if len(set(names) - {""}) < len(names):  # nnU-Net names a channel after its normalisation.
        names = [f"{number:04}" for number in range(len(names))]
    unknown = next((value for value, name in classes.items() if name == _IGNORE), None)
    return Dataset(
        tuple(names), {value: name for value, name in classes.items() if value != unknown}, unknown
    )


def _classes(labels: dict[str, Any]) -> dict[int, str]:
    """Decathlon maps values to names; nnU-Net maps names to a value, or to the several of a region."""
    classes: dict[int, str] = {}
    for key, entry in labels.items():
        name, values = (entry, key) if key.strip().isdecimal() and isinstance(entry, str) else (key, entry)
        values = values if isinstance(values, list) else [values]
        if len(values) == 1:
            whole = re.fullmatch(r"(\d+)(\.0*)?", str(values[0]).strip())
            if not whole or int(whole[1]) in classes:
                raise ValueError(f"the label {name!r} needs a whole number of its own, not {values[0]}")
            classes[int(whole[1])] = name.strip()
    return {value: name for value, name in sorted(classes.items()) if value and name}
