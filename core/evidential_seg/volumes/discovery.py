"""Finding the cases in a folder, and the mask of each."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.filenames import format_of, stem_of
from evidential_seg.volumes.source import Source


class FoundCase(Spec):
    name: str
    channels: dict[str, Source] = {}
    mask: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Found:
    cases: tuple[FoundCase, ...]
    problems: tuple[Problem, ...] = ()
    class_names: dict[int, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()


def _files(path: Path | None) -> list[Path]:
    if path is None:
        return []
    if not path.exists():
        raise UserError(f"{path} does not exist.", "Check the path.")
    files = [path] if path.is_file() else sorted(path.iterdir())
    return [file.absolute() for file in files if format_of(file) and not file.name.startswith(".")]


def find_cases(images: Path | None, labels: Path | None = None, answers: Answers = Answers()) -> Found:  # noqa: B008
    channels: dict[str, dict[str, Source]] = {}
    for file in _files(images):
        found = re.fullmatch(r"(.+)_(flair|t1|t1ce|t2)", stem_of(file))
        name, channel = found.groups() if found else (stem_of(file), "image")
        channels.setdefault(name, {})[channel] = Source(path=file, answers=answers)
    masks = {stem_of(file): (Source(path=file, answers=answers),) for file in _files(labels)}
    names = masks if images is None else channels
    return Found(tuple(FoundCase(name=n, channels=channels.get(n, {}), mask=masks.get(n, ())) for n in names))
