"""Showing a training as it goes: a progress bar, and a note for each epoch."""

from contextlib import AbstractContextManager

from pessimix.errors import inform
from pessimix.model.network import Advance
from pessimix.progress import progress
from pessimix.training.monitor import Monitor, Point


class ProgressMonitor(Monitor):
    def phase(self, name: str, steps: int) -> AbstractContextManager[Advance]:
        return progress(f"Training {name}", steps)

    def record(self, point: Point) -> None:
        super().record(point)
        if "dev_accuracy" in point:
            figures = f"dev loss {point['dev_loss']:.4f}, dev accuracy {point['dev_accuracy']:.1%}"
            figures += f", balanced accuracy {point['dev_balanced_accuracy']:.1%}"
            inform(f"{point['phase']}, epoch {point['epoch']}: {figures}")
