"""Showing a training as it goes: a progress bar, a line for each epoch, and live curves in MLflow."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from pessimix.model.network import Advance
from pessimix.progress import progress
from pessimix.training.loop import Monitor, Point


class ConsoleMonitor(Monitor):
    def __init__(self, also: Callable[[Point], None] | None = None) -> None:
        self.also = also

    def phase(self, name: str, steps: int) -> AbstractContextManager[Advance]:
        return progress(f"Training {name}", steps)

    def record(self, point: Point) -> None:
        if "dev_accuracy" in point:
            figures = f"dev loss {point['dev_loss']:.4f}, dev accuracy {point['dev_accuracy']:.1%}"
            print(f"{point['phase']}, epoch {point['epoch']}: {figures}", file=sys.stderr)
        if self.also:
            self.also(point)


@contextmanager
def watching(record: dict[str, Any]) -> Iterator[Monitor]:
    from pessimix.tracking.live import live_run

    with live_run(record) as log:
        yield ConsoleMonitor(log)
