"""What came of an export."""

from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from evidential_seg.project.cases import Case
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.wording import counted


class Exported(Spec):
    to: str
    out: Path
    cases: dict[str, str] = {}  # noqa: RUF012
    """Where each mask came from: painted, imported, accepted, corrected, predicted or partly annotated."""
    notices: tuple[Notice, ...] = ()
    problems: tuple[Problem, ...] = ()

    def describe(self) -> str:
        if self.to == "model":
            return f"Exported the model to {self.out}"
        lead = "the volumes of " * (self.to == "csv")
        tally = ", ".join(f"{number} {state}" for state, number in Counter(self.cases.values()).items())
        return f"Exported {lead}{counted(len(self.cases), 'mask')} ({tally}) to {self.out}"


@dataclass
class Outcome:
    """Gathers an `Exported`, case by case."""

    states: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def trying(self, case: Case) -> AbstractContextManager[None]:
        return noting_failure(case.name, self.problems)

    def note(self, texts: Iterable[str], case: Case | None = None) -> None:
        self.notices += [Notice(text=text, case=case.name if case else None) for text in texts]

    def require_any(self, otherwise: UserError) -> None:
        """`otherwise` is raised if there was nothing to export, and the first problem if all of it failed."""
        if self.states:
            return
        if not self.problems:
            raise otherwise
        first, *others = self.problems
        more = f" ({len(others)} more failed too)" if others else ""
        raise UserError(f"Nothing was exported. {first.case}{more}: {first.cause}", first.remedy)

    def result(self, to: str, out: Path) -> Exported:
        notices, problems = tuple(self.notices), tuple(self.problems)
        return Exported(to=to, out=out, cases=self.states, notices=notices, problems=problems)
