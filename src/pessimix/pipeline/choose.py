"""Choose K or α by dev loss. The file holds the winner alone, so a new loser reruns nothing after it."""

import sys

from pessimix.files import write_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import sweep_records
from pessimix.training import selection


def choose(task: str, setting: str) -> None:
    records = sweep_records(task, setting)
    winner = selection.choose({value: selection.DevScores(**record["dev"]) for value, record in records.items()})
    print(f"{task}: chose {setting} = {winner}", file=sys.stderr)
    write_json(paths.choice(task, setting), float(winner) if setting == "alpha" else winner)
