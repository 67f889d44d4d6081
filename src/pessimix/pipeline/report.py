"""Build the report from the stages' outputs alone."""

from pessimix.data.dataset import Dataset
from pessimix.files import read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import exported_method, final_runs, read_record, sweep_records
from pessimix.report.build import write_report
from pessimix.report.results import TaskResults
from pessimix.shortcuts.findings import Findings


def report() -> None:
    tasks = [_gather(task) for task in read_json(paths.shared_stamp("tasks"))]
    write_report(tasks, paths.REPORTS, **read_json(paths.shared_stamp("report")))


def _gather(task: str) -> TaskResults:
    iid, ood = (Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood"))
    runs: dict[str, list] = {}
    for model, seed in final_runs():
        runs.setdefault(model, []).append(read_record(paths.run(task, model, seed)))
    return TaskResults(
        name=task,
        description=read_json(paths.stamp(task, "description")),
        favoured_label=read_json(paths.stamp(task, "favoured_label")),
        budget=read_json(paths.stamp(task, "budget")),
        exported=paths.exported(task).as_posix(),
        exported_rule=read_json(paths.stamp(task, "export"))["rule"],
        exported_method=exported_method(task),
        iid=iid,
        ood=ood,
        sweeps={setting: sweep_records(task, setting) for setting in ("experts", "alpha")},
        runs=runs,
        evaluation=read_json(paths.result(task, "evaluation.json")),
        audits={name: Findings.read(paths.result(task, "shortcuts") / name) for name in ood.sets or ["test"]},
    )
