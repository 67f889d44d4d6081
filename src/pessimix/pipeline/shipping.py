"""Whether a finished pipeline's models may ship, and publishing them to MLflow."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pessimix.errors import PessimixError
from pessimix.evaluation.gates import Gate, check_gates, gates_of, has_regression
from pessimix.files import read_json
from pessimix.pipeline.task import FIXED, REPORTS, Task

ByRun = dict[str, Any]  # by its fingerprint


def gates(tasks: Sequence[Task], metrics: Mapping[str, Any] | None = None) -> list[Gate]:
    """The floors and ceilings. `metrics` stands in for a metrics.json that is not yet written."""
    limits = {"floor": tasks[0].params.floors, "ceiling": tasks[0].params.ceilings}
    metrics = metrics or read_json(REPORTS / "metrics.json")
    return check_gates(limits, metrics, {task.name: task.evaluation for task in tasks})


def reasons_not_to_ship(tasks: Sequence[Task]) -> dict[str, list[str]]:
    """For each task by name: its missed floors and ceilings, a failed fix, and a failed comparison."""
    checked, names, reasons = gates(tasks), [task.name for task in tasks], {}
    for task in tasks:
        found = [gate.describe() for gate in gates_of(task.name, checked, names) if not gate.is_met]
        found += [f"The fix of {task.name} failed. {failure}" for failure in task.fix_failures]
        if has_regression(task.evaluation):
            found.append(f"The recommended model of {task.name} is clearly worse than the plain one. See the report.")
        reasons[task.name] = found
    return reasons


def describe_gates(tasks: Sequence[Task]) -> str:
    """As Markdown. A floor or ceiling on a figure that the run does not have is a mistake."""
    from pessimix.report.pages import escape_markdown

    checked, sections = gates(tasks), []
    if unknown := [gate for gate in checked if gate.value is None]:
        raise PessimixError(unknown[0].describe())
    for kind in ("Floor", "Ceiling"):
        rows = [
            f"| {gate.name} | {gate.limit:g} | {gate.value:g} | {'met' if gate.is_met else '**missed**'} |"
            for gate in checked
            if gate.kind == kind.lower()
        ]
        if rows:
            sections.append([f"## {kind}s", "", f"| Metric | {kind} | Value | Result |", "|---|---|---|---|", *rows])
    if reasons := dict.fromkeys(reason for found in reasons_not_to_ship(tasks).values() for reason in found):
        sections.append(["## Do not ship yet", "", *(f"- {escape_markdown(reason)}" for reason in reasons)])
    return "\n\n".join(map("\n".join, sections))


def publish(task: Task, may_ship: bool) -> None:
    """Show MLflow each run, the report and the exported model. The recommended one gets the alias, if it may ship."""
    from pessimix.pipeline.reporting import results_of
    from pessimix.report.answer import description
    from pessimix.report.metrics_file import summary_figures
    from pessimix.tracking import publishing
    from pessimix.tracking.registry import SavedModel
    from pessimix.tracking.store import SUMMARY

    results = results_of(task)
    chosen, advised = results.chosen, results.recommended
    records, roles, metrics = _trainings(task, results.evaluation)
    for found in (advised, chosen):
        metrics[task.run(found.model).key][SUMMARY] = summary_figures(results, found)
    exported = recommended = SavedModel(task.run(chosen.model).key, task.exported, description(results, chosen))
    roles[exported.run].append(publishing.CHOSEN)
    checksums = {f"data.{name}.sha256": checksum for name, checksum in results.checksums.items()}
    finished = [
        publishing.FinishedRun(
            record, metrics.get(key, {}), {"roles": ", ".join(roles[key]), **(checksums if key in metrics else {})}
        )
        for key, record in records.items()
    ]
    figures = {SUMMARY: summary_figures(results, advised)} | read_json(REPORTS / "metrics.json")[task.name]
    report = publishing.Report(REPORTS, figures, description(results, advised))
    with TemporaryDirectory() as scratch:
        if may_ship and task.exported_choice() != advised.choice:
            from pessimix.pipeline.recommending import export

            recommended = SavedModel(task.run(advised.model).key, Path(scratch, "recommended"), report.description)
            export(task, *advised.choice, recommended.folder)
        name = task.params.export.registered_name
        publishing.publish(task.name, finished, report, exported, recommended if may_ship else None, name)


def _trainings(task: Task, evaluation: Mapping[str, Any]) -> tuple[ByRun, ByRun, ByRun]:
    """Each one's record, roles and metrics. One training can fill several places in the pipeline, and is one run."""
    records, roles, metrics = {}, defaultdict(list), {}
    for setting, swept in task.sweep_records().items():
        for record in swept.values():
            records[record["fingerprint"]] = record
            roles[record["fingerprint"]].append(f"{setting} sweep")
    for model, runs in task.final_runs().items():
        for place, (seed, run) in enumerate(zip(task.params.seeds, runs, strict=True)):
            records[run.key], metrics[run.key] = run.record, _one_seed(evaluation["models"][model]["rules"], place)
            roles[run.key].append(model)
            if model == FIXED:
                # Its record's dev is weighted, and would be a second value. A subtraction has no curve of its own.
                history = run.record["history"] or task.run(task.audited_method, seed).record["history"]
                records[run.key] |= {"dev": {}, "history": history}
    return records, roles, metrics


def _one_seed(rules: dict[str, Any], place: int) -> dict[str, Any]:
    names = ("accuracy", "balanced_accuracy", "macro_f1", "auc")
    return {
        rule: {
            name: {metric: found[metric]["seeds"][place] for metric in names if found[metric]}
            for name, found in sets.items()
        }
        for rule, sets in rules.items()
    }
