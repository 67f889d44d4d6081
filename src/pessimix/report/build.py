"""Writing the report's pages, and the files that `dvc metrics` and `dvc plots` read."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pessimix.files import write_json
from pessimix.report.answer import answer
from pessimix.report.blocks import Gallery
from pessimix.report.fixed import about_the_fix
from pessimix.report.metrics_file import DIGITS, task_metrics
from pessimix.report.pages import render
from pessimix.report.results import TaskResults
from pessimix.report.sections import sections


def write_report(tasks: Sequence[TaskResults], folder: Path, examples: bool, patterns: int) -> None:
    parts = [(task, [*answer(task), *about_the_fix(task)], list(sections(task))) for task in tasks]
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for gallery in (block for _, _, blocks in parts for block in blocks if isinstance(block, Gallery)):
        for figure in gallery.figures:
            (folder / "figures" / figure.file_name).write_bytes(figure.png)
    for name in ("report.html", "report.md"):
        (folder / name).write_text(render(name, parts=parts, examples=examples, limit=patterns), encoding="utf-8")
    write_json(folder / "metrics.json", {task.name: task_metrics(task) for task in tasks})
    _write_plots(tasks, folder / "plots")


def _write_plots(tasks: Sequence[TaskResults], folder: Path) -> None:
    accuracy = [
        {"row": f"{task.name}, {name}: {contender.title}", "accuracy": contender.sets[name]["accuracy"]["mean"]}
        for task in tasks
        for name in task.scored_sets
        for contender in task.contenders()
    ]
    selection = [
        {
            "run": f"{task.name}: {setting} = {value:g}",
            "dev_loss": record["dev"]["main_loss"] + record["dev"]["aux_loss"],
        }
        for task in tasks
        for setting, records in task.sweeps.items()
        for value, record in records.items()
    ]
    folder.mkdir(exist_ok=True)
    for name, rows in (("accuracy", accuracy), ("selection", selection)):
        pd.DataFrame(rows).round(DIGITS).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
