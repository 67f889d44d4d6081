"""One task's experiment, whose runs are found by fingerprint so that each appears once."""

import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.entities import Metric, Param, Run

from pessimix.errors import warn

DATABASE = Path("mlflow.db")
FINGERPRINT = "pessimix.fingerprint"
KIND = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs, not on LLM traces
USERS_URI = os.environ.get("MLFLOW_TRACKING_URI")  # read once, since MLflow sets the variable itself


class Experiment:
    def __init__(self, task: str) -> None:
        # Parallel runs would otherwise race to create the tables and the experiment.
        with FileLock(f"{DATABASE}.lock"):
            if not USERS_URI:
                _create_database()
            mlflow.set_tracking_uri(USERS_URI or f"sqlite:///{DATABASE}")
            self.client = mlflow.MlflowClient()
            found = self.client.get_experiment_by_name(task)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            self.id = found.experiment_id if found else self.client.create_experiment(task, tags=KIND)

    def find(self, fingerprint: str) -> list[Run]:
        return self.client.search_runs([self.id], f"tags.`{FINGERPRINT}` = '{fingerprint}'")

    def start(self, name: str, fingerprint: str, tags: Mapping[str, str], params: Mapping[str, Any]) -> str:
        """A new run, in place of any earlier attempt at the same one."""
        for earlier in self.find(fingerprint):
            if earlier.info.status == "RUNNING":
                self.client.set_terminated(earlier.info.run_id, "KILLED")
            self.client.delete_run(earlier.info.run_id)
        run = self.client.create_run(self.id, tags={FINGERPRINT: fingerprint, **_git_tags(), **tags}, run_name=name)
        self.client.log_batch(run.info.run_id, params=[Param(key, str(value)) for key, value in flatten(params)])
        return run.info.run_id

    def start_training(self, record: Mapping[str, Any], rebuilt: bool) -> str:
        tags = {"task": record["task"], "rebuilt": str(rebuilt).lower()}
        return self.start(record["name"], record["fingerprint"], tags, record["params"] | {"data": record["data"]})

    def log_metrics(self, run_id: str, metrics: Iterable[tuple[str, float, int]]) -> None:
        """Each is (name, value, step)."""
        now = int(time.time() * 1000)
        self.client.log_batch(run_id, [Metric(name, value, now, step) for name, value, step in metrics])


def curve_metrics(point: Mapping[str, Any]) -> list[tuple[str, float, int]]:
    return [(f"curve/{name}", value, point["step"]) for name, value in point.items() if name not in ("phase", "step")]


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = prefix + re.sub(r"[^\w\- ]", "_", key)  # MLflow refuses most punctuation
        if isinstance(value, Mapping):
            yield from flatten(value, f"{name}.")
        else:
            yield name, value


@contextmanager
def tolerating_failure(consequence: str) -> Iterator[None]:
    """Stores fail in their own ways (HTTP, SQL, files), and none of them is worth losing a stage for."""
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.200}"
        warn(f"MLflow failed ({cause}). {consequence}")


def _create_database() -> None:
    """Build the tables under another name first: MLflow cannot open a database whose making was cut short."""
    if not DATABASE.exists():
        # What a kill left behind. SQLite would apply an old journal to the new database.
        for leftover in (*Path().glob(f"{DATABASE}.partial*"), *Path().glob(f"{DATABASE}-*")):
            leftover.unlink()
        partial = Path(f"{DATABASE}.partial")
        mlflow.MlflowClient(f"sqlite:///{partial}").search_experiments()
        partial.rename(DATABASE)


def _git_tags() -> dict[str, str]:
    commit = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    return {} if commit.returncode else {"mlflow.source.git.commit": commit.stdout.strip()}
