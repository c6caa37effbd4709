"""Finding scans again after their folder has moved."""

from collections import Counter
from pathlib import Path, PureWindowsPath

from evidential_seg.project.cases import Case, Cases, first_present
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem

MISSING_REMEDY = "Put it back, or name the scans' new folder with `evseg relink`."


class Relinked(Spec):
    cases: tuple[str, ...]
    problems: tuple[Problem, ...]


def missing_problem(case: Case) -> Problem:
    path = next((file for file in case.files() if not file.exists()), case.reference.path)
    return Problem(case=case.name, cause=f"{path} is missing.", remedy=MISSING_REMEDY)


def relink(cases: Cases, folder: Path) -> Relinked:
    """Looks in `folder` for each missing scan: files of the same name and size that no other case claims."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.", "Name the folder where the scans are now.")
    with cases.editing() as edit:
        missing = {key: case for key, case in edit.cases.items() if case.current_fingerprint() is None}
        found = {key: moved for key, case in missing.items() if (moved := _search(case, folder.resolve()))}
        claims = Counter(case.reference for case in (edit.cases | found).values())
        found = {key: case for key, case in found.items() if claims[case.reference] == 1}
        edit.cases |= found
    cases.refresh()
    return Relinked(
        cases=tuple(case.name for case in found.values()),
        problems=tuple(missing_problem(case) for key, case in missing.items() if key not in found),
    )


def _search(case: Case, folder: Path) -> Case | None:
    # Read as a Windows path, either system's separators split it.
    channels = {
        name: source.model_copy(update={"path": Path(PureWindowsPath(source.path).as_posix())})
        for name, source in case.channels.items()
    }
    case = case.model_copy(update={"channels": channels})
    old = case.reference.path
    return first_present(case, [(root, folder) for root in (*reversed(old.parents), old)])
