"""Building the report from the stages' outputs alone."""

from collections.abc import Sequence
from dataclasses import replace

from pessimix.config.cards import DIAGNOSIS
from pessimix.data.dataset import Dataset, text_keys
from pessimix.evaluation.gates import gates_of
from pessimix.pipeline.shipping import gates
from pessimix.pipeline.task import FIXED, REPORTS, Task
from pessimix.report.build import write_report
from pessimix.report.metrics_file import task_metrics
from pessimix.report.results import Diagnosis, Fix, TaskResults
from pessimix.scanning.suspects import FILE_NAME, Scanned
from pessimix.shortcuts.findings import Findings


def report(tasks: Sequence[Task]) -> None:
    results, names = list(map(_gather, tasks)), [task.name for task in tasks]
    checked = gates(tasks, {each.name: task_metrics(each) for each in results})
    results = [replace(each, gates=gates_of(each.name, checked, names)) for each in results]
    write_report(results, REPORTS, **tasks[0].params.report.model_dump())


def _gather(task: Task) -> TaskResults:
    iid, ood = task.dataset("iid"), task.dataset("ood")
    return TaskResults(
        name=task.name,
        description=task.card.description,
        favoured_label=task.card.favoured_label,
        exported=task.exported.as_posix(),
        audited_method=task.audited_method,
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
    return Fix(run.folder.as_posix(), manifest.rule, manifest.training["fix"], named, audits, failure)
