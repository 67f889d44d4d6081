"""One task's experiment, whose runs are found by fingerprint so that each appears once."""

import os
import re
import shutil
import subprocess
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.entities import Metric, Param, Run

from pessimix.errors import warn
from pessimix.tracking import TIMEOUT, USERS_TIMEOUT

DATABASE = Path("mlflow.db")
FINGERPRINT = "pessimix.fingerprint"
KIND = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs, not on LLM traces
USERS_URI = os.environ.get("MLFLOW_TRACKING_URI")  # read once, since MLflow sets the variable itself
UPLOAD_SECONDS = 3600


class Experiment:
    def __init__(self, task: str) -> None:
        self.task = task
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or task  # Databricks takes only a path in the workspace
        # Parallel runs would otherwise race to create the tables and the experiment.
        with FileLock(f"{DATABASE}.lock"):
            if not USERS_URI:
                _create_database()
            mlflow.set_tracking_uri(USERS_URI or f"sqlite:///{DATABASE}")
            self.client = mlflow.MlflowClient()
            found = self.client.get_experiment_by_name(name)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            self.id = found.experiment_id if found else self.client.create_experiment(name, tags=KIND)

    def find(self, fingerprint: str) -> list[Run]:
        return self.client.search_runs([self.id], f"tags.`{FINGERPRINT}` = '{fingerprint}'")

    def start(self, name: str, fingerprint: str, tags: Mapping[str, str], params: Mapping[str, Any]) -> str:
        """A new run, in place of any earlier attempt at the same one."""
        for earlier in self.find(fingerprint):
            if earlier.info.status == "RUNNING":
                self.client.set_terminated(earlier.info.run_id, "KILLED")
            self.client.delete_run(earlier.info.run_id)
        tags = {FINGERPRINT: fingerprint, "task": self.task, **_git_tags(), **tags}
        run = self.client.create_run(self.id, tags=tags, run_name=name)
        self.client.log_batch(run.info.run_id, params=[Param(key, str(value)) for key, value in flatten(params)])
        return run.info.run_id

    def start_training(self, record: Mapping[str, Any], rebuilt: bool) -> str:
        tags = {"rebuilt": str(rebuilt).lower()}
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
    """No failure of the store is worth losing a stage for. An error in our own code still stops it."""
    try:
        yield
    except Exception as error:
        # Stores fail in their own ways (HTTP, SQL, files), so an error is known by where it was raised.
        frames = traceback.walk_tb(error.__traceback__)
        if not any(frame.f_globals.get("__name__", "").startswith(("mlflow", "filelock")) for frame, _ in frames):
            raise
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.200}"
        warn(f"MLflow failed ({cause}). {consequence}")


@contextmanager
def uploading() -> Iterator[None]:
    """Lift the short timeout, which suits a metric but would cut off a model on its way to a server's store."""
    before = os.environ[TIMEOUT]
    os.environ[TIMEOUT] = USERS_TIMEOUT or str(UPLOAD_SECONDS)
    try:
        yield
    finally:
        os.environ[TIMEOUT] = before


def _create_database() -> None:
    """Build the tables under another name first: MLflow cannot open a database whose making was cut short."""
    if not DATABASE.exists():
        # What a kill left behind. SQLite would apply an old journal to the new database.
        for ending in (".partial*", "-*"):
            for leftover in list(DATABASE.parent.glob(DATABASE.name + ending)):
                leftover.unlink()
        partial = Path(f"{DATABASE}.partial")
        mlflow.MlflowClient(f"sqlite:///{partial}").search_experiments()
        partial.rename(DATABASE)


def _git_tags() -> dict[str, str]:
    if not shutil.which("git"):  # as on many compute nodes
        return {}
    commit = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    return {} if commit.returncode else {"mlflow.source.git.commit": commit.stdout.strip()}
