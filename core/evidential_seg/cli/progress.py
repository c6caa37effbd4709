"""Progress bars, on standard error."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from evidential_seg.cli.output import say
from evidential_seg.jobs.job import Watcher
from evidential_seg.jobs.status import JobStatus
from evidential_seg.specs import events

_LOG_SECONDS = 15


def _bar() -> Progress:
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    return Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def track(items: Sequence[Any], title: str) -> Iterable[Any]:
    with _bar() as bar:
        yield from bar.track(items, description=title)


@contextmanager
def watching() -> Iterator[Watcher]:
    """Shows a job's plan, warnings and progress. A log file gets a line now and then instead of a bar."""
    with _bar() as bar:
        task, logged_at = bar.add_task("Starting the engine", total=None), time.time()

        def watch(event: events.Event, status: JobStatus) -> None:
            nonlocal logged_at
            match event:
                case events.Planned():
                    say("\n".join(event.lines), aside=True)
                case events.Queued() | events.Dequeued():
                    bar.update(task, description=status.describe())
                    say(status.describe(), aside=True)
                case events.Notice(case=None):
                    say(f"Note: {event.text}", aside=True)
                case events.Progress() | events.Predicting() | events.Predicted():
                    text, fraction = status.describe(), status.phase_fraction
                    bar.update(task, description=text, total=1, completed=fraction)
                    if bar.disable and time.time() - logged_at > _LOG_SECONDS:
                        logged_at = time.time()
                        say(text, aside=True)

        yield watch
