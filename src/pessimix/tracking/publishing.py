"""Bringing an experiment up to date with the stages' outputs, whichever of them ran."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.utils.file_utils import local_file_uri_to_path

from pessimix.errors import warn
from pessimix.files import file_sha256, fingerprint
from pessimix.tracking.store import FINGERPRINT, USERS_URI, Experiment, curve_metrics, flatten, uploading

PUBLISHED = "pessimix.published"


def publish_run(
    experiment: Experiment, record: Mapping[str, Any], metrics: Mapping[str, Any], tags: Mapping[str, str]
) -> str:
    """Add the final metrics to a training's run, which is rebuilt from its record if MLflow lacks it whole."""
    found = [run for run in experiment.find(record["fingerprint"]) if run.info.status == "FINISHED"]
    if found:
        run_id = found[0].info.run_id
    else:
        run_id = experiment.start_training(record, rebuilt=True)
        experiment.log_metrics(run_id, [metric for point in record["history"] for metric in curve_metrics(point)])
        experiment.client.set_terminated(run_id)
    final = {"dev": record["dev"], "chosen_epoch": record["epoch"], "steps": record["steps"], **metrics}
    version = fingerprint([final, tags])
    if not found or found[0].data.tags.get(PUBLISHED) != version:
        experiment.log_metrics(run_id, [(name, value, 0) for name, value in flatten(final) if value is not None])
        for name, value in {**tags, PUBLISHED: version}.items():
            experiment.client.set_tag(run_id, name, value)
    return run_id


def publish_report(experiment: Experiment, folder: Path, metrics: Mapping[str, Any]) -> None:
    key = fingerprint([experiment.task, *(file_sha256(folder / name) for name in ("report.html", "metrics.json"))])
    if any(run.info.status == "FINISHED" for run in experiment.find(key)) or _has_moved(experiment, "report"):
        return
    run_id = experiment.start("report", key, {"roles": "report"}, {})
    experiment.log_metrics(run_id, [(name, value, 0) for name, value in flatten(metrics) if value is not None])
    with uploading():
        experiment.client.log_artifacts(run_id, str(folder))
    experiment.client.set_terminated(run_id)


def publish_model(
    experiment: Experiment, run_id: str, folder: Path, name: str, must_be_newest: bool = True
) -> str | None:
    """Register the model unless it is there, and give its version."""
    key = fingerprint({path.name: file_sha256(path) for path in folder.iterdir()})

    def newest(condition: str = "") -> Any:
        order = ["version_number DESC"]
        return next(iter(experiment.client.search_model_versions(f"name = '{name}'{condition}", 1, order)), None)

    found = newest("" if must_be_newest else f" AND tags.`{FINGERPRINT}` = '{key}'")
    if found and found.tags.get(FINGERPRINT) == key:
        return str(found.version)
    if _has_moved(experiment, "model"):
        return None
    from pessimix.tracking.models import log_model

    with uploading():
        log_model(run_id, folder, name)
    experiment.client.set_model_version_tag(name, version := str(newest().version), FINGERPRINT, key)
    return version


def close_abandoned(experiment: Experiment) -> None:
    """Mark runs that were killed and never taken up again. On a shared server they could be a colleague's."""
    if not USERS_URI:
        for run in experiment.client.search_runs([experiment.id], "attributes.status = 'RUNNING'"):
            if FINGERPRINT in run.data.tags:
                experiment.client.set_terminated(run.info.run_id, "KILLED")


def _has_moved(experiment: Experiment, what: str) -> bool:
    location = Path(local_file_uri_to_path(experiment.client.get_experiment(experiment.id).artifact_location))
    if moved := not USERS_URI and not location.is_relative_to(Path.cwd()):
        warn(
            f"The {what} was not published, because mlflow.db was made in another folder and keeps its artifacts "
            "there. Delete it, and `dvc repro` will rebuild it."
        )
    return moved
