"""Writing the report's pages, and the files that `dvc metrics` and `dvc plots` read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pessimix.data.dataset import SEGMENT_COLUMNS
from pessimix.files import write_json
from pessimix.report.against_plain import every_slice, rows_behind_the_losses
from pessimix.report.answer import answer
from pessimix.report.blocks import Gallery
from pessimix.report.data_sets import the_data
from pessimix.report.metrics_file import DIGITS, task_metrics
from pessimix.report.pages import render
from pessimix.report.papers import the_methods
from pessimix.report.reliance import the_fix, what_it_relies_on
from pessimix.report.results import TaskResults
from pessimix.report.scanned import about_the_scan
from pessimix.shortcuts.headline import headline

SECTIONS = (rows_behind_the_losses, what_it_relies_on, the_fix, every_slice, about_the_scan, the_methods, the_data)


def write_report(tasks: Sequence[TaskResults], folder: Path, examples: bool, patterns: int) -> None:
    tasks = tasks if examples else list(map(_without_texts, tasks))
    parts = [(task, list(answer(task)), [block for each in SECTIONS for block in each(task)]) for task in tasks]
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for gallery in (block for _, _, blocks in parts for block in blocks if isinstance(block, Gallery)):
        for figure in gallery.figures:
            (folder / "figures" / figure.file_name).write_bytes(figure.png)
    for name in ("report.html", "report.md"):
        page = render(name, parts=parts, examples=examples, limit=patterns, headline=headline)
        (folder / name).write_text(page, encoding="utf-8")
    write_json(folder / "metrics.json", {task.name: task_metrics(task) for task in tasks})
    _write_plots(tasks, folder / "plots")


def _without_texts(task: TaskResults) -> TaskResults:
    changed = task.changed
    return (
        task if changed is None else replace(task, changed=changed.drop(columns=list(SEGMENT_COLUMNS), errors="ignore"))
    )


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
