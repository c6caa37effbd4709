"""The rows of the case table. They follow the disk, so work done in other programs shows too."""

from collections.abc import Collection, Iterable

from psygnal import Signal

from evidential_seg.project.store import Store
from evidential_seg.workbench.overview import CaseState, case_state
from evidential_seg.workbench.session.context import Context, Part

_LANE = "cases"
_RESCAN_SECONDS = 15.0


class CaseList(Part):
    changed = Signal(list)
    """The names of the rows that were added, changed or removed."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rows: dict[str, CaseState] = {}
        """In the project's order. Files that could not be taken in come last, with only their problem."""
        self.names: list[str] = []
        """The cases that can be opened."""

    def with_annotation(self, *statuses: str) -> list[str]:
        """Those that are set aside are left out."""
        rows = (self.rows[name] for name in self.names)
        return [row.name for row in rows if row.annotation in statuses and not row.validation]

    def set_aside(self) -> list[CaseState]:
        return [row for row in self.rows.values() if row.validation]

    def reset(self) -> None:
        self._context.background.forget(_LANE)
        self._replace(({}, []))

    def refresh(self, names: Collection[str] | None = None) -> None:
        project = self._context.project
        if names is None:
            self._run(_LANE, lambda: _all_rows(project), self._replace)
        else:
            self._run(_LANE, lambda: [case_state(project, project.cases.get(n)) for n in names], self._update)

    def poll(self) -> None:
        if self._is_due(_LANE, _RESCAN_SECONDS):
            self.refresh()

    def _replace(self, found: tuple[dict[str, CaseState], list[str]]) -> None:
        earlier, (self.rows, self.names) = self.rows, found
        if names := [name for name in self.rows | earlier if self.rows.get(name) != earlier.get(name)]:
            self.changed.emit(names)

    def _update(self, rows: Iterable[CaseState]) -> None:
        if fresh := {row.name: row for row in rows if self.rows.get(row.name, row) != row}:
            self.rows |= fresh
            self.changed.emit(list(fresh))


def state_text(row: CaseState) -> str:
    """A word or two for the table."""
    if row.validation:
        return "set aside"
    if row.annotation != "none":
        return row.annotation
    return "predicted" if row.predicted_by else "problem" if row.problems else "new"


def dice_text(row: CaseState) -> str:
    return "" if row.estimated_dice is None else f"{row.estimated_dice:.2f}"


def _all_rows(store: Store) -> tuple[dict[str, CaseState], list[str]]:
    rows = {case.name: case_state(store, case) for case in store.cases.all()}
    names = list(rows)
    for problem in store.cases.problems():
        row = rows.get(problem.case, CaseState(name=problem.case))
        rows[row.name] = row.model_copy(update={"problems": (*row.problems, problem)})
    return rows, names
