"""A case that cannot be used. It blocks no other case."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError


class Problem(Spec):
    case: str
    cause: str
    remedy: str

    @classmethod
    def of(cls, case: str, error: UserError) -> Self:
        return cls(case=case, cause=error.cause, remedy=error.remedy)

    def __str__(self) -> str:
        return f"{self.case}: {self.cause} {self.remedy}"


@contextmanager
def noting_failure(case: str, problems: list[Problem]) -> Iterator[None]:
    """A `UserError` in the block becomes a problem of this case alone."""
    try:
        yield
    except UserError as error:
        problems.append(Problem.of(case, error))
