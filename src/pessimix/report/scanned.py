"""The report's section on the scan of the training rows."""

from collections.abc import Iterator

from pessimix.report.blocks import Block, Table, Text
from pessimix.report.results import TaskResults
from pessimix.scanning.describing import quoted
from pessimix.scanning.suspects import Suspect
from pessimix.scanning.wording import headline


def about_the_scan(task: TaskResults) -> Iterator[Block]:
    if not (scan := task.scan):
        return
    yield Text("part", "What gives the label away in the training rows", anchor=f"{task.name}-scan")
    yield Text("paragraph", " ".join([*headline(scan), *scan.notes]))
    if not scan.suspects:
        return
    rows = [
        [each.name, each.kind, _described(each) + _fixed(task, each), f"{each.alone:.0%}"] for each in scan.suspects
    ]
    yield Table(["Suspect", "Kind", "What it is", "Alone"], rows, text_columns=3)
    yield Text(
        "caption",
        f"Alone is the balanced accuracy of guessing from the suspect alone, where chance is {scan.chance:.0%}. "
        f"results/{task.name}/scan has examples in report.html, and a line for each suspect in cues.yaml. "
        "These describe the rows, which no fix changes, and not what the model does.",
    )


def _fixed(task: TaskResults, suspect: Suspect) -> str:
    """Which of the fix's cues it is, or shares words with."""
    cues = (cue for audit in task.fix.audits.values() for cue in audit.cues) if task.fix else ()
    same = {
        it.title: None for it in cues if it.cue.key == suspect.cue.key or it.cue.vocabulary & suspect.cue.vocabulary
    }
    return f" The fix was already aimed at {quoted(list(same))}." * bool(same)


def _described(suspect: Suspect) -> str:
    symptoms = f" It accounts for {quoted(suspect.symptoms)}." * bool(suspect.symptoms)
    return suspect.sentence + f" {suspect.repair}" * (suspect.repairable != "yes") + symptoms
