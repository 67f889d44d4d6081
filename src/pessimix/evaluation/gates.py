"""Floors and ceilings on a run's figures."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Gate:
    name: str
    kind: str  # floor or ceiling
    limit: float
    value: float | None  # None if the run has no such figure
    nearest: tuple[str, ...] = ()  # then, the names that were perhaps meant

    @property
    def is_met(self) -> bool:
        if self.value is None:
            return False
        return self.value >= self.limit if self.kind == "floor" else self.value <= self.limit

    def describe(self) -> str:
        """Of one that is not met."""
        if self.value is None:
            return (
                f'params.yaml has a {self.kind} for "{self.name}", but there is no such metric. '
                f"The nearest are {', '.join(self.nearest)}."
            )
        side = "below" if self.kind == "floor" else "above"
        return f"{self.name} is {self.value:g}, which is {side} its {self.kind} of {self.limit:g}."


def check_gates(
    limits: Mapping[str, Mapping[str, float]], metrics: Mapping[str, Any], evaluations: Mapping[str, Any]
) -> list[Gate]:
    """`limits` has "floor" and "ceiling". `metrics` is metrics.json, and each task's evaluation adds its slices."""
    figures: dict[str, float] = {}
    for task, evaluation in evaluations.items():
        slices = {model: result.get("slices", {}) for model, result in evaluation["models"].items()}
        figures.update(_flatten(slices | {"recommended": evaluation["against_plain"]["recommended"]["shipped"]}, task))
        figures.update(_flatten(metrics[task], task))
    return [
        Gate(name, kind, limit, round(figures[name], 4))
        if name in figures
        else Gate(name, kind, limit, None, tuple(difflib.get_close_matches(name, figures, cutoff=0)))
        for kind, by_name in limits.items()
        for name, limit in by_name.items()
    ]


def has_regression(evaluation: Mapping[str, Any]) -> bool:
    """Whether a task's recommended model fails its comparison with the plain one."""
    comparison = evaluation["against_plain"]["recommended"]["comparison"] or {"sets": ()}
    return any(each["reason"] for compared in comparison["sets"] for each in compared["slices"])


def gates_of(task: str, gates: list[Gate], tasks: list[str]) -> list[Gate]:
    """A gate whose name starts with no task's counts for every task."""
    return [gate for gate in gates if gate.name.partition(".")[0] not in set(tasks) - {task}]


def _flatten(values: Mapping[str, Any], above: str) -> Iterator[tuple[str, float]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{above}.{key}")
        elif value is not None:
            yield f"{above}.{key}", value
