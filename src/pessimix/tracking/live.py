"""A training's curves, logged as they are drawn."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pessimix.tracking.failures import tolerating_failure
from pessimix.tracking.store import Experiment, curve_metrics
from pessimix.training.monitor import Point, watching

GOING_ON = "Training goes on, and the publish stage logs this run once that is mended."


@contextmanager
def tracked_training(record: Mapping[str, Any]) -> Iterator[list[Point]]:
    """Log the trainings in the block as one run, and yield the list that their points are added to.

    `record` has the run's task, name, fingerprint, params and data. A fix may train twice, to try two remedies, and
    the second curve then follows the first.
    """
    history: list[Point] = []
    if os.environ.get("RANK", "0") != "0":  # every process measures the same
        yield history
        return
    earlier_steps = 0

    def add(point: Point) -> None:
        nonlocal earlier_steps
        if history and earlier_steps + point["step"] <= history[-1]["step"]:
            earlier_steps = history[-1]["step"]
        history.append(point | {"step": earlier_steps + point["step"]})
        log(history[-1])

    with _live_run(record) as log, watching(add):
        yield history


@contextmanager
def _live_run(record: Mapping[str, Any]) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yield a function that logs a point. After one failure the run is left unfinished, for `publish` to replace."""
    run_id = None
    with tolerating_failure(GOING_ON):
        experiment = Experiment(record["task"])
        run_id = experiment.start_training(record, rebuilt=False)

    def log(point: Mapping[str, Any]) -> None:
        nonlocal run_id
        attempt, run_id = run_id, None
        if attempt:
            with tolerating_failure(GOING_ON):
                experiment.log_metrics(attempt, curve_metrics(point))
                run_id = attempt

    status = "FAILED"
    try:
        yield log
        status = "FINISHED"
    finally:
        if run_id:
            with tolerating_failure(GOING_ON):
                experiment.client.set_terminated(run_id, status)
