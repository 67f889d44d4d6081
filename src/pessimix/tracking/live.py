"""A training's curves, logged as they are drawn."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pessimix.tracking.store import Experiment, curve_metrics, tolerating_failure

GOING_ON = "Training goes on, and the publish stage logs this run once MLflow answers."


@contextmanager
def live_run(record: Mapping[str, Any]) -> Iterator[Callable[[Mapping[str, Any]], None]]:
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
