"""Saving each result as it comes, so that an interrupted benchmark resumes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evidential_seg.specs.atomic import atomic_path


def measured(path: Path, name: str, measure: Callable[[], Any]) -> Any:
    """Prints and returns the result that `path` holds under `name`, measuring it first if it is missing."""
    results = json.loads(path.read_bytes()) if path.exists() else {}
    if name not in results:
        results[name] = measure()
        with atomic_path(path) as partial:
            partial.write_text(json.dumps(results, indent=2), encoding="utf-8")
    print(f"{name}: {json.dumps(results[name])}", flush=True)
    return results[name]
