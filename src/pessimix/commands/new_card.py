"""The commented task card that `pessimix init` writes."""

import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pessimix.config.cards import load_card
from pessimix.data.rows import HUB_PREFIX, ReadOptions


def add_task(project: Path, train: str, text: list[str], label: str, reading: ReadOptions) -> str:
    """Copy the user's file into the project and write its card. Returns the task's name."""
    from pessimix.data.class_folders import copy_class_folders
    from pessimix.data.labelled import read_labelled
    from pessimix.data.validation import validate

    table = read_labelled(train, text, label, reading)
    labels = sorted(set(table["label"]) - {""})
    validate({"train": table}, {"train": train}, labels)

    name = Path(train).resolve().name if Path(train).is_dir() else Path(train).name
    stem = re.sub(r"[^a-z0-9]+", "_", name.partition(".")[0].lower()).strip("_")
    is_usable = stem[:1].isalpha() and not (project / "data/tasks" / f"{stem}.yaml").exists()
    task = stem if is_usable else f"my_{stem or 'task'}"
    source: dict[str, Any] = {"hub": train.removeprefix(HUB_PREFIX)}
    if not train.startswith(HUB_PREFIX):
        source = {"file": f"data/files/{name}"}
        (project / "data/files").mkdir()
        if Path(train).is_dir():
            copy_class_folders(train, Path(train), project / source["file"])
        else:
            shutil.copyfile(train, project / source["file"])
    source |= {key: value for key, value in asdict(reading).items() if value != getattr(ReadOptions, key)}
    path = project / "data/tasks" / f"{task}.yaml"
    path.write_text(_card(text, labels, source | {"columns": {"label": label}}), encoding="utf-8")
    load_card(path)
    return task


def example_card() -> str:
    return _card(["text"], ["negative", "positive"], {"file": "data/files/train.csv", "columns": {"label": "label"}})


def _card(text: list[str], labels: list[str], source: dict[str, Any]) -> str:
    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)  # JSON is YAML, and keeps any name as text

    train = "\n".join(f"  {key}: {quoted(value)}" for key, value in source.items())
    return f"""\
# All that is particular to one task. To run it, list this file's name, less .yaml, under `tasks` in params.yaml.

text: {quoted(text)}  # one column, or two for pairs
labels: {quoted(labels)}

# The class that you suspect a shortcut favours. The report plots what answering it less often does.
# favoured_label: {quoted(labels[0])}

train:
{train}

# With no dev set, a tenth of train is held out. With no test set, half of dev is.
# dev: {{file: data/files/dev.csv, columns: {quoted(source["columns"])}}}
# test: {{file: data/files/test.csv, columns: {quoted(source["columns"])}}}

# Rows from another source, time or place. They are scored, and never choose anything.
# ood:
#   later:
#     file: data/files/later.csv
#     columns: {quoted(source["columns"])}
"""
