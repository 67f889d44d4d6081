"""A task's part of metrics.json, which `dvc metrics` reads, and the few figures that MLflow shows first."""

from typing import Any

from pessimix.evaluation.against_plain import AgainstPlain
from pessimix.report.against_plain import costly_slices, worst_slices
from pessimix.report.papers import METRICS
from pessimix.report.results import TaskResults
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.tally import Tally

DIGITS = 4


def task_metrics(task: TaskResults) -> dict[str, Any]:
    """model -> rule -> set -> metric, as means over the seeds."""

    def means(found: dict[str, Any]) -> dict[str, float]:
        values = {metric: found[metric]["mean"] for metric in METRICS if found[metric]}
        return _rounded(values | {"accuracy_std": found["accuracy"]["std"]})

    metrics: dict[str, Any] = {"sweep": {name: task.mos_params[name] for name in ("experts", "alpha")}}
    for contender in task.with_controls():
        sets = {name: means(found) for name, found in contender.sets.items()}
        metrics.setdefault(contender.model, {})[contender.rule] = sets
    if task.ood.sets:
        metrics["shortcuts"] = {name: _shortcuts(audit) for name, audit in task.audits.items()}
        if task.fix:
            audits = task.fix.audits.items()
            metrics["shortcuts_after_fix"] = {name: _shortcuts(audit) for name, audit in audits}
    shipped = task.recommended.shipped.items()
    metrics["recommended"] = {name: _rounded({key: found[key] for key in METRICS}) for name, found in shipped}
    return metrics


def summary_figures(task: TaskResults, found: AgainstPlain) -> dict[str, float]:
    """Those of the first screen, for this model. A change is against the plain model."""
    figures: dict[str, float | None] = {}
    for name in task.scored_sets:
        before, after = (side[name]["balanced_accuracy"]["seeds"][0] for side in (found.plain, found.own))
        figures |= {f"{name} balanced accuracy": after, f"{name} change": after - before}
    losses = [-each.shown.change for each in (*worst_slices(found), *costly_slices(found))]
    regressions = len(found.comparison.regressions) if found.comparison else 0
    return _rounded(figures | {"largest loss": max(losses, default=0), "regressions": regressions})


def _shortcuts(audit: Findings) -> int:
    return Tally(audit.all, audit.summary.text_columns).counts["shortcut"]


def _rounded(values: dict[str, float | None]) -> dict[str, float]:
    return {name: round(value, DIGITS) for name, value in values.items() if value is not None}
