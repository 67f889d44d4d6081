"""A task's part of metrics.json, which `dvc metrics` reads."""

from typing import Any

from pessimix.report.results import TaskResults
from pessimix.report.sections import METRICS

DIGITS = 4


def task_metrics(task: TaskResults) -> dict[str, Any]:
    """model -> rule -> set -> metric, as means over the seeds."""

    def means(found: dict[str, Any]) -> dict[str, float]:
        values = {metric: found[metric]["mean"] for metric in METRICS if found[metric]}
        return _rounded(values | {"accuracy_std": found["accuracy"]["std"]})

    metrics: dict[str, Any] = {"chosen": {"experts": task.chosen["experts"], "alpha": task.chosen["alpha"]}}
    for contender in task.with_controls():
        sets = {name: means(found) for name, found in contender.sets.items()}
        metrics.setdefault(contender.model, {})[contender.rule] = sets
    if task.ood.sets:
        metrics["shortcuts"] = {name: len(audit.with_verdict("shortcut")) for name, audit in task.audits.items()}
        if task.fix:
            audits = task.fix.audits.items()
            metrics["shortcuts_after_fix"] = {name: len(audit.with_verdict("shortcut")) for name, audit in audits}
    shipped = task.recommended.shipped.items()
    metrics["recommended"] = {name: _rounded({key: found[key] for key in METRICS}) for name, found in shipped}
    return metrics


def _rounded(values: dict[str, float | None]) -> dict[str, float]:
    return {name: round(value, DIGITS) for name, value in values.items() if value is not None}
