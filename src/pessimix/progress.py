"""Progress bars with the time left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

from pessimix.terminal import printable

SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. A log file gets a line now and then instead."""
    console, description = Console(stderr=True), printable(description)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # rich forgets progress after half a minute by default, and one chunk of a large model can take longer.
    bar = Progress(
        *columns, console=console, disable=not console.is_terminal, redirect_stdout=False, speed_estimate_period=3600
    )
    with bar:
        bar.add_task(escape(description), total=total)
        task = bar.tasks[0]
        logged_at = time.monotonic()

        def advance(amount: int) -> None:
            nonlocal logged_at
            bar.advance(task.id, amount)
            if not console.is_terminal and time.monotonic() - logged_at > SECONDS_BETWEEN_LOG_LINES:
                logged_at = time.monotonic()
                left = f" of {total:,}" if total else ""
                if task.time_remaining:
                    left += f", {timedelta(seconds=task.time_remaining)} left"
                console.print(f"{description}: {task.completed:,.0f}{left}", markup=False, soft_wrap=True)

        yield advance
