"""Make MLflow show every current run, the report and the chosen model, once each."""

import shutil
from collections import defaultdict
from typing import Any

from pessimix.data.dataset import Dataset
from pessimix.files import PARTIAL, read_json
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import evaluated_runs
from pessimix.pipeline.runs import exported_method, first_seed, read_record, sweep_records
from pessimix.tracking.publishing import close_abandoned, publish_model, publish_report, publish_run
from pessimix.tracking.store import Experiment, tolerating_failure


def publish() -> None:
    # This stage is the last, so whatever is still half written belongs to a stage that was killed.
    for leftover in list(paths.MODELS.rglob(f"{PARTIAL}*")):
        shutil.rmtree(leftover)
    with tolerating_failure("Nothing is lost: the next `dvc repro` publishes what is missing."):
        for task in read_json(paths.shared_stamp("tasks")):
            _publish_task(task)


def _publish_task(task: str) -> None:
    evaluation = read_json(paths.result(task, "evaluation.json"))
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
    chosen = read_record(paths.run(task, exported_method(task), first_seed()))["fingerprint"]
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
    publish_model(experiment, run_ids[chosen], paths.exported(task), task)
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
