"""A case that cannot be used. It blocks no other case."""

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
