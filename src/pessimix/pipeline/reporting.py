"""Building the report from the stages' outputs alone."""

from collections.abc import Sequence
from dataclasses import replace

from pessimix.config.cards import DIAGNOSIS
from pessimix.data.dataset import Dataset, text_keys
from pessimix.evaluation.gates import gates_of
from pessimix.evaluation.subsets import divide
from pessimix.pipeline.shipping import gates
from pessimix.pipeline.tables import checksums
from pessimix.pipeline.task import FIXED, REPORTS, Task
from pessimix.report.build import write_report
from pessimix.report.changed_rows import changed_rows
from pessimix.report.metrics_file import task_metrics
from pessimix.report.results import Diagnosis, Fix, TaskResults
from pessimix.scanning.suspects import FILE_NAME, Scanned
from pessimix.shortcuts.findings import Findings


def report(tasks: Sequence[Task]) -> None:
    results = [_with_changed_rows(task, results_of(task)) for task in tasks]
    write_report(results, REPORTS, **tasks[0].params.report.model_dump())


def results_of(task: Task) -> TaskResults:
    results = _gather(task)
    checked = gates([task], {task.name: task_metrics(results)})
    return replace(results, gates=gates_of(task.name, checked, task.params.tasks))


def _with_changed_rows(task: Task, results: TaskResults) -> TaskResults:
    if not (comparison := results.recommended.comparison):
        return results
    from pessimix.pipeline.evaluating import yardstick_of  # slow to import, and `publish` has no need of it

    yardstick = yardstick_of(task)
    paired = yardstick.paired(results.recommended.choice)
    divisions = divide({each.name: (each.texts, each.groups) for each in paired}, yardstick.cues)
    return replace(results, changed=changed_rows(comparison, paired, divisions), cues=yardstick.cues)


def _gather(task: Task) -> TaskResults:
    iid, ood = task.dataset("iid"), task.dataset("ood")
    return TaskResults(
        name=task.name,
        description=task.card.description,
        exported=task.exported.as_posix(),
        audited_method=task.audited_method,
        registered_name=task.params.export.registered_name,
        checksums=checksums(task),
        iid=iid,
        ood=ood,
        sweeps=task.sweep_records(),
        runs={model: [run.record for run in runs] for model, runs in task.final_runs().items()},
        evaluation=task.evaluation,
        audits=_audits(task, task.audited_method, ood),
        diagnosis=_diagnosis(task, iid, ood) if task.is_diagnosed else None,
        fix=_fix(task, ood) if task.is_fixed else None,
        scan=Scanned.load(task.scanned) if (task.scanned / FILE_NAME).exists() else None,
    )


def _audits(task: Task, model: str, ood: Dataset) -> dict[str, Findings]:
    return {name: Findings.read(task.results / "audits" / model / name) for name in ood.sets or ["test"]}


def _diagnosis(task: Task, iid: Dataset, ood: Dataset) -> Diagnosis:
    def rows(dataset: Dataset, name: str) -> list[tuple[str, ...]]:
        return list(zip(*text_keys(dataset.table(name)), strict=True))

    dataset = task.dataset(DIAGNOSIS)
    used = set(rows(dataset, DIAGNOSIS))
    scored = {"test": rows(iid, "test")} | {name: rows(ood, name) for name in ood.sets}
    shared = {name: sum(row in used for row in own) / len(own) for name, own in scored.items()}
    return Diagnosis(dataset.sets[DIAGNOSIS], dataset.checks, Findings.read(task.results / DIAGNOSIS), shared)


def _fix(task: Task, ood: Dataset) -> Fix:
    run, named = task.run(FIXED), list(task.removed_cues["named"])
    manifest, audits, failure = run.manifest, _audits(task, FIXED, ood), " ".join(task.fix_failures) or None
    return Fix(run.folder.as_posix(), manifest.training["fix"], named, audits, failure)
