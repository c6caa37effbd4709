"""Where the module finds the core: inside itself if it came from an archive, else in the checkout."""

import sys
from pathlib import Path

MODULE = Path(__file__).resolve().parents[2]
_BUNDLED = MODULE / "Resources" / "Core"
_CHECKOUT = MODULE.parents[1]


def add_core_to_path() -> None:
    folder = str(_BUNDLED if _BUNDLED.is_dir() else _CHECKOUT / "core")
    if folder not in sys.path:
        sys.path.insert(0, folder)


def engine_requirement() -> list[str]:
    """What to install for the engine. A checkout is linked, so that both sides follow its updates."""
    return [str(wheel) for wheel in _BUNDLED.glob("*.whl")] or ["--editable", str(_CHECKOUT)]
