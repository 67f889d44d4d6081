"""One task's experiment, whose runs are found by fingerprint so that each appears once."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.entities import Metric, Param, Run
from mlflow.utils.file_utils import local_file_uri_to_path

from pessimix.errors import warn
from pessimix.tracking import TIMEOUT, USERS_TIMEOUT
from pessimix.tracking.descriptions import run_name
from pessimix.tracking.project import project_root

DATABASE = Path("mlflow.db")
FINGERPRINT = "pessimix.fingerprint"
KIND = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs, not on LLM traces
SQLITE, URI = "sqlite:///", "MLFLOW_TRACKING_URI"
UPLOAD_SECONDS = 3600
SUMMARY = "_summary"  # of the few figures that matter. Charts go by name, so these come first


class Experiment:
    def __init__(self, task: str) -> None:
        self.task, self.root = task, project_root()
        database = self.root / DATABASE
        self.uri = os.environ.get(URI) or f"{SQLITE}{database}"
        if self.uri.startswith(SQLITE):
            self.uri = f"{SQLITE}{self.root / self.uri.removeprefix(SQLITE)}"
        self.is_shared = self.uri != f"{SQLITE}{database}"
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or task  # Databricks takes only a path in the workspace
        # Parallel runs would otherwise race to create the tables and the experiment.
        with FileLock(f"{database}.lock"):
            if not self.is_shared:
                _create_database(database)
            self.client = mlflow.MlflowClient(self.uri)
            found = self.client.get_experiment_by_name(name)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            # With no server, MLflow would keep artifacts in the working folder, which DVC may delete.
            artifacts = str(self.root / "mlruns" / task) if self.uri.startswith(SQLITE) else None
            self.id = found.experiment_id if found else self.client.create_experiment(name, artifacts, KIND)

    def find(self, fingerprint: str) -> list[Run]:
        return self.client.search_runs([self.id], f"tags.`{FINGERPRINT}` = '{fingerprint}'")

    def start(self, name: str, fingerprint: str, tags: Mapping[str, str], params: Mapping[str, Any]) -> str:
        """A new run, in place of any earlier attempt at the same one."""
        for earlier in self.find(fingerprint):
            if earlier.info.status == "RUNNING":
                self.client.set_terminated(earlier.info.run_id, "KILLED")
            self.client.delete_run(earlier.info.run_id)
        tags = {FINGERPRINT: fingerprint, "task": self.task, **_git_tags(), **tags}
        run_id = self.client.create_run(self.id, tags=tags, run_name=name).info.run_id
        self.log_params(run_id, flatten(params))
        return run_id

    def start_training(self, record: Mapping[str, Any], rebuilt: bool) -> str:
        tags = {"rebuilt": str(rebuilt).lower()}
        return self.start(run_name(record["name"]), record["fingerprint"], tags, params_of(record))

    def log_params(self, run_id: str, params: Iterable[tuple[str, Any]]) -> None:
        self.client.log_batch(run_id, params=[Param(name, str(value)) for name, value in params])

    def log_metrics(self, run_id: str, metrics: Iterable[tuple[str, float, int]]) -> None:
        """Each is (name, value, step)."""
        now = int(time.time() * 1000)
        self.client.log_batch(run_id, [Metric(name, value, now, step) for name, value, step in metrics])

    def log_figures(self, run_id: str, figures: Mapping[str, Any]) -> None:
        """Those under SUMMARY get a section of their own among the charts."""
        named = ((re.sub(rf"^{SUMMARY}\.", f"{SUMMARY}/", name), value) for name, value in flatten(figures))
        self.log_metrics(run_id, [(name, value, 0) for name, value in named if value is not None])

    def can_keep(self, what: str) -> bool:
        """Whether an artifact would stay with the project. If not, say so."""
        location = Path(local_file_uri_to_path(self.client.get_experiment(self.id).artifact_location))
        if self.is_shared or location.is_relative_to(self.root):
            return True
        warn(
            f"The {what} was not published, because mlflow.db was made in another folder and keeps its artifacts "
            "there. Delete it, and `dvc repro` will rebuild it."
        )
        return False

    @contextmanager
    def uploading(self) -> Iterator[None]:
        """Point MLflow's functions at this store, and lift the timeout that suits a metric but not a model."""
        before = {name: os.environ[name] for name in (URI, TIMEOUT) if name in os.environ}
        os.environ.update({URI: self.uri, TIMEOUT: USERS_TIMEOUT or str(UPLOAD_SECONDS)})
        try:
            yield
        finally:
            del os.environ[URI], os.environ[TIMEOUT]
            os.environ.update(before)


def params_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record has the checksum of each set's source, which two sets may share. A set's own is among the tags."""
    data = {
        name: {key.replace("sha256", "source_sha256"): value for key, value in about.items()}
        for name, about in record["data"].items()
    }
    return {**record["params"], "data": data}


def curve_metrics(point: Mapping[str, Any]) -> list[tuple[str, float, int]]:
    return [(f"curve/{name}", value, point["step"]) for name, value in point.items() if name not in ("phase", "step")]


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = prefix + re.sub(r"[^\w\- ]", "_", key)  # MLflow refuses most punctuation
        if isinstance(value, Mapping):
            yield from flatten(value, f"{name}.")
        else:
            yield name, value


def _create_database(database: Path) -> None:
    """Build the tables under another name first: MLflow cannot open a database whose making was cut short."""
    if not database.exists():
        # What a kill left behind. SQLite would apply an old journal to the new database.
        for ending in (".partial*", "-*"):
            for leftover in list(database.parent.glob(database.name + ending)):
                leftover.unlink()
        partial = Path(f"{database}.partial")
        mlflow.MlflowClient(f"{SQLITE}{partial}").search_experiments()
        partial.rename(database)


def _git_tags() -> dict[str, str]:
    if not shutil.which("git"):  # as on many compute nodes
        return {}
    commit = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    return {} if commit.returncode else {"mlflow.source.git.commit": commit.stdout.strip()}
