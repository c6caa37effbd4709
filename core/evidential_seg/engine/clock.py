"""How far a run has got, by steps or by wall time."""

import time

from evidential_seg.specs.request import TrainRequest

# Left for the last check and the last save.
_CLOSING_SECONDS = 1.0


class Clock:
    def __init__(
        self, request: TrainRequest, started_at: float, step: int = 0, fraction: float = 0.0
    ) -> None:
        """`step` and `fraction` are where a resumed run had got to."""
        self.step = step
        self._first_step = step
        self._first_fraction = fraction
        self._steps = request.steps
        # Monotonic, so that a changed system clock neither ends nor prolongs the run.
        self._start = time.monotonic()
        allowed = 60 * (request.minutes or 0) * (1 - fraction)
        self._seconds = max(allowed - (time.time() - started_at) - _CLOSING_SECONDS, 1e-3)

    @property
    def fraction(self) -> float:
        if self._steps:
            return self.step / self._steps
        spent = min((time.monotonic() - self._start) / self._seconds, 1.0)
        return 1 - (1 - self._first_fraction) * (1 - spent)

    @property
    def seconds_left(self) -> float:
        elapsed = time.monotonic() - self._start
        if self._steps:
            return elapsed / max(self.step - self._first_step, 1) * (self._steps - self.step)
        return max(self._seconds - elapsed, 0.0)


class Interval:
    """Comes due once every so many seconds."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._last = time.monotonic()

    def is_due(self) -> bool:
        due = time.monotonic() - self._last >= self.seconds
        if due:
            self._last = time.monotonic()
        return due
