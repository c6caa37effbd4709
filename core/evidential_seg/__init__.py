"""Semi-supervised segmentation of medical scans, with evidential uncertainty."""

from importlib import import_module
from typing import Any

# Imported on first use: the engine and short commands must not pay for the workbench.
_HOMES = {
    "Project": "workbench.project",
    "predict": "workbench.predicting",
    "evaluate": "workbench.evaluation",
    "UserError": "specs.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
