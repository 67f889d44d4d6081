"""The report's section on the scan of the training rows."""

from collections.abc import Iterator

from pessimix.report.blocks import Block, Table, Text
from pessimix.report.pages import points
from pessimix.report.results import TaskResults
from pessimix.scanning.describing import quoted
from pessimix.scanning.suspects import Suspect
from pessimix.scanning.wording import headline


def about_the_scan(task: TaskResults) -> Iterator[Block]:
    if not (scan := task.scan):
        return
    yield Text("heading", "What gives the label away")
    yield Text("paragraph", " ".join([*headline(scan), *scan.notes]))
    if not scan.suspects:
        return
    rows = [[each.name, each.kind, _described(each), points(each.alone)] for each in scan.suspects]
    yield Table(["Suspect", "Kind", "What it is", "Alone"], rows, text_columns=3)
    yield Text(
        "caption",
        f"Alone is the balanced accuracy of guessing from the suspect alone, where chance is {points(scan.chance)}. "
        f"results/{task.name}/scan has examples in report.html, and a line for each suspect in cues.yaml. To have one "
        f"removed, put its line under `cues` in data/tasks/{task.name}.yaml, and run `dvc repro`.",
    )


def _described(suspect: Suspect) -> str:
    symptoms = f" It accounts for {quoted(suspect.symptoms)}." * bool(suspect.symptoms)
    return suspect.sentence + f" {suspect.repair}" * (suspect.repairable != "yes") + symptoms
