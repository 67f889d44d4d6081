"""Build the report from the stages' outputs alone."""

from dataclasses import replace

from pessimix.config.cards import DIAGNOSIS
from pessimix.data.dataset import Dataset, text_keys
from pessimix.evaluation.gates import gates_of
from pessimix.files import read_json
from pessimix.model.manifest import Manifest
from pessimix.pipeline import paths
from pessimix.pipeline.exporting import has_recommend_stage
from pessimix.pipeline.fixes import evaluated_runs, is_diagnosed, is_fixed
from pessimix.pipeline.gates import run_gates
from pessimix.pipeline.runs import audited_method, first_seed, read_record, sweep_records
from pessimix.report.build import write_report
from pessimix.report.metrics_file import task_metrics
from pessimix.report.results import Diagnosis, Fix, TaskResults
from pessimix.shortcuts.findings import Findings


def report() -> None:
    tasks = [_gather(task) for task in read_json(paths.shared_stamp("tasks"))]
    gates, names = run_gates({task.name: task_metrics(task) for task in tasks}), [task.name for task in tasks]
    tasks = [replace(task, gates=gates_of(task.name, gates, names)) for task in tasks]
    write_report(tasks, paths.REPORTS, **read_json(paths.shared_stamp("report")))


def _gather(task: str) -> TaskResults:
    iid, ood = (Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood"))
    runs: dict[str, list] = {}
    for model, seed in evaluated_runs(task):
        runs.setdefault(model, []).append(read_record(paths.run(task, model, seed)))
    return TaskResults(
        name=task,
        description=read_json(paths.stamp(task, "description")),
        favoured_label=read_json(paths.stamp(task, "favoured_label")),
        budget=read_json(paths.stamp(task, "budget")),
        exported=paths.exported(task).as_posix(),
        keeps_first_keys=not has_recommend_stage(),
        audited_method=audited_method(task),
        iid=iid,
        ood=ood,
        sweeps={setting: sweep_records(task, setting) for setting in ("experts", "alpha")},
        runs=runs,
        evaluation=read_json(paths.result(task, "evaluation.json")),
        audits=_audits(task, audited_method(task), ood),
        diagnosis=_diagnosis(task, iid, ood) if is_diagnosed(task) else None,
        fix=_fix(task, ood) if is_fixed(task) else None,
    )


def _audits(task: str, model: str, ood: Dataset) -> dict[str, Findings]:
    return {name: Findings.read(paths.audit_result(task, "shortcuts", model) / name) for name in ood.sets or ["test"]}


def _diagnosis(task: str, iid: Dataset, ood: Dataset) -> Diagnosis:
    def rows(dataset: Dataset, name: str) -> list[tuple[str, ...]]:
        return list(zip(*text_keys(dataset.table(name)), strict=True))

    dataset = Dataset.open(paths.tables(task, DIAGNOSIS))
    used = set(rows(dataset, DIAGNOSIS))
    scored = {"test": rows(iid, "test")} | {name: rows(ood, name) for name in ood.sets}
    shared = {name: sum(row in used for row in own) / len(own) for name, own in scored.items()}
    return Diagnosis(dataset.sets[DIAGNOSIS], dataset.checks, Findings.read(paths.result(task, DIAGNOSIS)), shared)


def _fix(task: str, ood: Dataset) -> Fix:
    folder = paths.run(task, paths.FIXED, first_seed())
    manifest, named = Manifest.read(folder), list(read_json(paths.choice(task, "cues"))["card"])
    return Fix(folder.as_posix(), manifest.rule, manifest.training["fix"], named, _audits(task, paths.FIXED, ood))
