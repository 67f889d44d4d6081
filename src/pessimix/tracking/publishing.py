"""Bringing an experiment up to date with the stages' outputs, whichever of them ran."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pessimix.errors import inform
from pessimix.files import file_sha256, fingerprint
from pessimix.tracking.failures import tolerating_failure
from pessimix.tracking.registry import ALIAS, claim, register
from pessimix.tracking.store import FINGERPRINT, Experiment, curve_metrics, flatten, params_of

PUBLISHED = "pessimix.published"


@dataclass(frozen=True)
class FinishedRun:
    record: Mapping[str, Any]  # name, fingerprint, params, data, dev, epoch, steps and history
    metrics: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)


class SavedModel(NamedTuple):
    run: str  # the fingerprint of the run that trained it
    folder: Path


def publish(
    task: str,
    runs: Iterable[FinishedRun],
    report: Path,
    report_metrics: Mapping[str, Any],
    exported: SavedModel,
    recommended: SavedModel | None,
    name: str | None = None,
) -> None:
    """Make MLflow show the runs, the report and the models, once each.

    The models are registered under `name`, by default the task's: `exported` as its newest version, and
    `recommended` under its alias.
    """
    name, is_experiment = name or task, "DVC_EXP_BASELINE_REV" in os.environ
    if recommended and (is_experiment or os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request")):
        inform(f"{task}: the alias {ALIAS} was not moved, because this is an experiment or a pull request.")
        recommended = None
    with tolerating_failure("Once that is mended, `dvc repro` publishes what is missing, with no training."):
        experiment = Experiment(task)
        ids = {run.record["fingerprint"]: _publish_run(experiment, run) for run in runs}
        _publish_report(experiment, report, report_metrics)
        if experiment.can_keep("model") and claim(experiment, name):
            if recommended:  # first, so that the newest version is the exported model
                must_be_newest = recommended == exported
                version = register(experiment, ids[recommended.run], recommended.folder, name, must_be_newest)
                experiment.client.set_registered_model_alias(name, ALIAS, version)
            register(experiment, ids[exported.run], exported.folder, name)
        if not is_experiment:  # DVC's queue runs several at once
            _close_abandoned(experiment)


def _publish_run(experiment: Experiment, finished: FinishedRun) -> str:
    """Add the final metrics to a training's run, which is rebuilt from its record if MLflow lacks it whole."""
    record, tags = finished.record, finished.tags
    found = next((run for run in experiment.find(record["fingerprint"]) if run.info.status == "FINISHED"), None)
    final = {"dev": record["dev"], "chosen_epoch": record["epoch"], "steps": record["steps"], **finished.metrics}
    version = fingerprint([final, tags])
    if found is None:
        run_id = experiment.start_training(record, rebuilt=True)
        experiment.log_metrics(run_id, [metric for point in record["history"] for metric in curve_metrics(point)])
        experiment.client.set_terminated(run_id)
    elif found.data.tags.get(PUBLISHED) == version:
        return found.info.run_id
    else:
        run_id = found.info.run_id
        # A fix chooses its remedy as it goes, and MLflow lets no param change.
        experiment.log_params(run_id, (pair for pair in flatten(params_of(record)) if pair[0] not in found.data.params))
    experiment.log_metrics(run_id, [(name, value, 0) for name, value in flatten(final) if value is not None])
    for name, value in {**tags, PUBLISHED: version}.items():
        experiment.client.set_tag(run_id, name, value)
    return run_id


def _publish_report(experiment: Experiment, folder: Path, metrics: Mapping[str, Any]) -> None:
    key = fingerprint([experiment.task, *(file_sha256(folder / name) for name in ("report.html", "metrics.json"))])
    if any(run.info.status == "FINISHED" for run in experiment.find(key)) or not experiment.can_keep("report"):
        return
    run_id = experiment.start("report", key, {"roles": "report"}, {})
    experiment.log_metrics(run_id, [(name, value, 0) for name, value in flatten(metrics) if value is not None])
    with experiment.uploading():
        experiment.client.log_artifacts(run_id, str(folder))
    experiment.client.set_terminated(run_id)


def _close_abandoned(experiment: Experiment) -> None:
    """Mark runs that were killed and never taken up again. On a shared server they could be a colleague's."""
    if not experiment.is_shared:
        for run in experiment.client.search_runs([experiment.id], "attributes.status = 'RUNNING'"):
            if FINGERPRINT in run.data.tags:
                experiment.client.set_terminated(run.info.run_id, "KILLED")
