"""The report's section on the rows that it rests on."""

from collections.abc import Iterator

from pessimix.config.cards import DIAGNOSIS
from pessimix.report.blocks import Block, Table, Text
from pessimix.report.results import TaskResults

DIGITS = 12  # of a checksum


def the_data(task: TaskResults) -> Iterator[Block]:
    sets, checks = task.iid.sets | task.ood.sets, task.iid.checks + task.ood.checks
    if task.diagnosis:
        sets, checks = sets | {DIAGNOSIS: task.diagnosis.info}, checks + task.diagnosis.checks
    yield Text("part", "The data", anchor=f"{task.name}-data")
    if task.description:
        yield Text("paragraph", task.description)
    rows = [
        [info.title, " ".join([f"{info.source}.", *info.notes]), task.checksums[name][:DIGITS], f"{info.rows:,}"]
        for name, info in sets.items()
    ]
    yield Table(["Set", "Source", "SHA-256", "Rows"], rows, text_columns=3)
    failed = [check for check in checks if check.status != "passed"]
    sentences = [
        f"Each checksum is that of the set's own table, such as data/iid/{task.name}/train.parquet.",
        f"{len(checks) - len(failed)} of {len(checks)} checks of the rows passed.",
        *(
            f"{data['truncated']:,} {name} rows were longer than the model reads."
            for name, data in task.runs["mos"][0]["data"].items()
            if data["truncated"]
        ),
        *dict.fromkeys(info.credit for info in sets.values() if info.credit),
    ]
    yield Text("caption", " ".join(sentences))
    yield from (Text("warning", f"{check.set}, {check.rule}: {check.detail}") for check in failed)
