"""Choose K, α or the model to export. The file holds the choice alone, so adding a run that loses reruns nothing."""

import sys

from pessimix.files import write_json
from pessimix.pipeline import paths
from pessimix.pipeline.code_hash import folder_hashes
from pessimix.pipeline.runs import audited_method, first_seed, seeds, sweep_records
from pessimix.training import selection


def choose(task: str, setting: str) -> None:
    """`setting` is "experts" or "alpha", which dev loss decides, or "model", which export.method names."""
    if setting == "model":
        method = audited_method(task)
        for seed in seeds():
            chosen = {"method": method, "seed": seed, "files": folder_hashes(paths.run(task, method, seed))}
            write_json(paths.chosen_run(task, seed), chosen)
            if seed == first_seed():
                write_json(paths.choice(task, setting), chosen)
        return
    records = sweep_records(task, setting)
    winner = selection.choose({value: selection.DevScores(**record["dev"]) for value, record in records.items()})
    print(f"{task}: chose {setting} = {winner}", file=sys.stderr)
    write_json(paths.choice(task, setting), float(winner) if setting == "alpha" else winner)
