"""Make MLflow show every current run, the report and the exported and recommended models, once each."""

import os
import shutil
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pessimix.data.dataset import Dataset
from pessimix.errors import inform
from pessimix.evaluation.gates import Gate, gates_of
from pessimix.files import PARTIAL, read_json
from pessimix.pipeline import paths
from pessimix.pipeline.exporting import exported_choice, write_shipped
from pessimix.pipeline.fixes import evaluated_runs
from pessimix.pipeline.gates import evaluations, has_regression, run_gates
from pessimix.pipeline.runs import first_seed, read_record, sweep_records
from pessimix.tracking.publishing import close_abandoned, publish_model, publish_report, publish_run
from pessimix.tracking.store import Experiment, tolerating_failure

ALIAS = "recommended"


def publish() -> None:
    # This stage is the last, so whatever is still half written belongs to a stage that was killed.
    for leftover in list(paths.MODELS.rglob(f"{PARTIAL}*")):
        shutil.rmtree(leftover)
    with tolerating_failure("Nothing is lost: the next `dvc repro` publishes what is missing."):
        by_task, gates = evaluations(), run_gates()
        for task, evaluation in by_task.items():
            _publish_task(task, evaluation, _why_the_alias_stays(evaluation, gates_of(task, gates, list(by_task))))


def _why_the_alias_stays(evaluation: dict[str, Any], gates: list[Gate]) -> str | None:
    if "DVC_EXP_BASELINE_REV" in os.environ:
        return "this is an experiment"
    if os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request"):
        return "this is a pull request"
    if has_regression(evaluation) or not all(gate.is_met for gate in gates):
        return "the report says not to ship yet"
    return None


def _publish_task(task: str, evaluation: dict[str, Any], why_alias_stays: str | None) -> None:
    # One training can fill several places in the pipeline. It is still one run.
    records, metrics, roles = {}, {}, defaultdict(list)
    for setting in ("experts", "alpha"):
        for record in sweep_records(task, setting).values():
            records[record["fingerprint"]] = record
            roles[record["fingerprint"]].append(f"{setting} sweep")
    for model, seed in evaluated_runs(task):
        record = read_record(paths.run(task, model, seed))
        records[record["fingerprint"]] = record
        roles[record["fingerprint"]].append(model)
        metrics[record["fingerprint"]] = _one_seed(
            evaluation["models"][model]["rules"], evaluation["seeds"].index(seed)
        )
    exported, advice = exported_choice(task), evaluation["recommendation"]
    chosen, recommended = (
        read_record(paths.run(task, model, first_seed()))["fingerprint"] for model in (exported[0], advice["model"])
    )
    roles[chosen].append("chosen")
    checksums = {
        f"data.{name}.sha256": info.sha256
        for kind in ("iid", "ood")
        for name, info in Dataset.open(paths.tables(task, kind)).sets.items()
    }

    experiment, run_ids = Experiment(task), {}
    for key, record in records.items():
        tags = {"roles": ", ".join(roles[key]), **(checksums if key in metrics else {})}
        run_ids[key] = publish_run(experiment, record, metrics.get(key, {}), tags)
    publish_report(experiment, paths.REPORTS, read_json(paths.REPORTS / "metrics.json")[task])
    version = None
    is_exported = exported == (advice["model"], advice["rule"])
    if not is_exported and not why_alias_stays:  # first, so that the newest version is always the exported model
        with TemporaryDirectory() as folder:
            write_shipped(task, advice["model"], advice["rule"], first_seed(), Path(folder))
            version = publish_model(experiment, run_ids[recommended], Path(folder), task, must_be_newest=False)
    newest = publish_model(experiment, run_ids[chosen], paths.exported(task), task)
    if why_alias_stays:
        inform(f"{task}: the alias {ALIAS} was not moved, because {why_alias_stays}.")
    elif version := newest if is_exported else version:
        experiment.client.set_registered_model_alias(task, ALIAS, version)
    close_abandoned(experiment)


def _one_seed(rules: dict[str, Any], place: int) -> dict[str, Any]:
    names = ("accuracy", "balanced_accuracy", "macro_f1", "auc")
    return {
        rule: {
            name: {metric: found[metric]["seeds"][place] for metric in names if found[metric]}
            for name, found in sets.items()
        }
        for rule, sets in rules.items()
    }
