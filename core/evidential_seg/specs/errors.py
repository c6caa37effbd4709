"""Errors that are the user's to mend. Front ends show them without a traceback."""


class UserError(Exception):
    """A cause, and what to do about it. Both are whole sentences."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"
