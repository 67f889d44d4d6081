"""Whether a finished run may ship: its floors and ceilings, and its recommended model against the plain one."""

from collections.abc import Mapping
from typing import Any

from pessimix.evaluation.gates import Gate, check_gates
from pessimix.evaluation.slices import REGRESSIONS
from pessimix.files import read_json
from pessimix.pipeline import paths


def evaluations() -> dict[str, Any]:
    return {task: read_json(paths.result(task, "evaluation.json")) for task in read_json(paths.shared_stamp("tasks"))}


def run_gates(metrics: Mapping[str, Any] | None = None) -> list[Gate]:
    """`metrics` stands in for a metrics.json that is not yet written."""
    metrics = metrics or read_json(paths.REPORTS / "metrics.json")
    return check_gates(read_json(paths.shared_stamp("gates")), metrics, evaluations())


def has_regression(evaluation: Mapping[str, Any]) -> bool:
    comparison = evaluation["against_plain"]["recommended"]["comparison"] or {"sets": ()}
    return any(each["verdict"] in REGRESSIONS for compared in comparison["sets"] for each in compared["slices"])
