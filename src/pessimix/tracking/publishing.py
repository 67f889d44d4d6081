"""Bringing an experiment up to date with the stages' outputs, whichever of them ran."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mlflow.entities import Run

from pessimix.errors import inform
from pessimix.files import file_sha256, fingerprint
from pessimix.tracking.descriptions import describe, run_name
from pessimix.tracking.failures import tolerating_failure
from pessimix.tracking.registry import ALIAS, SavedModel, claim, register
from pessimix.tracking.store import FINGERPRINT, SUMMARY, Experiment, curve_metrics, flatten, params_of

PUBLISHED, NAME, DESCRIPTION = "pessimix.published", "mlflow.runName", "mlflow.note.content"
CHOSEN = "chosen"
PAGE = "report.html"


@dataclass(frozen=True)
class FinishedRun:
    record: Mapping[str, Any]  # name, fingerprint, params, data, dev, epoch, steps and history
    metrics: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)


class Report(NamedTuple):
    folder: Path
    metrics: Mapping[str, Any]
    description: str


def publish(
    task: str,
    runs: Iterable[FinishedRun],
    report: Report,
    exported: SavedModel,
    recommended: SavedModel | None,
    name: str | None = None,
) -> None:
    """Make MLflow show the runs, the report and the models, once each.

    The models are registered under `name`, by default the task's: `exported` as its newest version, and
    `recommended` under its alias.
    """
    name, is_experiment = name or task, "DVC_EXP_BASELINE_REV" in os.environ
    shipped = {model.run: model for model in (recommended, exported) if model}
    if recommended and (is_experiment or os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request")):
        inform(f"{task}: the alias {ALIAS} was not moved, because this is an experiment or a pull request.")
        recommended = None
    with tolerating_failure("Once that is mended, `dvc repro` publishes what is missing, with no training."):
        experiment, ids = Experiment(task), {}
        for run in runs:
            key = run.record["fingerprint"]
            ids[key] = _publish_run(experiment, run, shipped.get(key), key == exported.run, report.folder / PAGE)
        _publish_report(experiment, report)
        if experiment.can_keep("model") and claim(experiment, name):
            if recommended:  # first, so that the newest version is the exported model
                version = register(experiment, ids[recommended.run], recommended, name, recommended == exported)
                experiment.client.set_registered_model_alias(name, ALIAS, version)
            register(experiment, ids[exported.run], exported, name)
        # DVC's queue runs several at once, and on a shared server the others could be a colleague's.
        if not is_experiment and not experiment.is_shared:
            _close_earlier(experiment, ids[exported.run])


def _publish_run(
    experiment: Experiment, finished: FinishedRun, model: SavedModel | None, is_chosen: bool, page: Path
) -> str:
    """Add the final metrics to a training's run, which is rebuilt from its record if MLflow lacks it whole."""
    record, client = finished.record, experiment.client
    found = next((run for run in experiment.find(record["fingerprint"]) if run.info.status == "FINISHED"), None)
    final = {"dev": record["dev"], "best_epoch": record["epoch"], "steps": record["steps"], **finished.metrics}
    tags = {**finished.tags, NAME: f"{CHOSEN}: " * is_chosen + run_name(record["name"])}
    version = fingerprint([final, tags, model and [model.description, file_sha256(page)]])
    if found and found.data.tags.get(PUBLISHED) == version:
        return found.info.run_id
    run = found or client.get_run(experiment.start_training(record, rebuilt=True))
    run_id = run.info.run_id
    # A run's overview lists its metrics in the order in which they came.
    experiment.log_figures(run_id, {SUMMARY: final.pop(SUMMARY, {})} | final)
    if not any(name.startswith("curve/") for name in run.data.metrics):
        experiment.log_metrics(run_id, [metric for point in record["history"] for metric in curve_metrics(point)])
    if not found:
        client.set_terminated(run_id)
    # A fix chooses its remedy as it goes, and MLflow lets no param change.
    experiment.log_params(run_id, (pair for pair in flatten(params_of(record)) if pair[0] not in run.data.params))
    _describe(experiment, run, model.description if model else "")
    if model and experiment.can_keep("run's page"):
        with experiment.uploading():
            client.log_artifact(run_id, str(page))
    for name, value in {**tags, PUBLISHED: version}.items():
        client.set_tag(run_id, name, value)
    return run_id


def _publish_report(experiment: Experiment, report: Report) -> None:
    key = fingerprint([experiment.task, *(file_sha256(report.folder / name) for name in (PAGE, "metrics.json"))])
    if any(run.info.status == "FINISHED" for run in experiment.find(key)) or not experiment.can_keep("report"):
        return
    run_id = experiment.start("report", key, {"roles": "report", DESCRIPTION: report.description}, {})
    experiment.log_figures(run_id, report.metrics)
    with experiment.uploading():
        experiment.client.log_artifacts(run_id, str(report.folder))
    experiment.client.set_terminated(run_id)


def _describe(experiment: Experiment, run: Run, text: str) -> None:
    set_tag, tags = partial(experiment.client.set_tag, run.info.run_id), run.data.tags
    describe(text, tags.get(DESCRIPTION), tags, partial(set_tag, DESCRIPTION), set_tag)


def _close_earlier(experiment: Experiment, chosen: str) -> None:
    """Mark runs that were killed and never taken up again, and unmark those that are no longer the chosen one."""
    client = experiment.client
    for run in client.search_runs([experiment.id], "attributes.status = 'RUNNING'"):
        if FINGERPRINT in run.data.tags:
            client.set_terminated(run.info.run_id, "KILLED")
    for run in client.search_runs([experiment.id], f"tags.roles LIKE '%, {CHOSEN}'"):
        if run.info.run_id != chosen and run.data.tags["task"] == experiment.task:
            name, roles = run.info.run_name.removeprefix(f"{CHOSEN}: "), run.data.tags["roles"].rpartition(", ")[0]
            for tag, value in {PUBLISHED: "", NAME: name, "roles": roles}.items():
                client.set_tag(run.info.run_id, tag, value)
