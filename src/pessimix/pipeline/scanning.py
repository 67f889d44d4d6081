"""The scan of a task's training rows. It is a call to `pessimix.scan`."""

from functools import partial
from pathlib import Path

import pessimix
from pessimix.errors import PessimixError, warn
from pessimix.files import folder_hashes, read_json
from pessimix.pipeline.steps import Step, complete, key_of
from pessimix.pipeline.task import Task


def scan(task: Task) -> None:
    """Write results/TASK/scan. It reads words with the task's own encoder, so it downloads no other."""
    key = key_of("scan", folder_hashes(task.tables("iid")), task.params.encoder.name, read_json(task.encoder_files))
    try:
        complete(task, [Step(f"{task.name}: scanning", key, partial(_scan, task), task.scanned)])
    except PessimixError as error:  # no model depends on it
        warn(f"{error} So the report has no scan of {task.name}.")
        task.scanned.mkdir(parents=True, exist_ok=True)


def _scan(task: Task, out: Path, _: Path) -> None:
    from pessimix.data.tables import SOURCE

    rows = task.dataset("iid").rows("train")
    rows.attrs[SOURCE] = "the training set"
    pessimix.scan(rows, text=task.card.text, label="label", encoder=task.params.encoder.name).write(out)
