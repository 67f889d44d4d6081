"""Tokenising some tables, and running the encoder's frozen layers over them, once for all of a stage's runs."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pessimix.config.settings import EncoderSettings
from pessimix.files import read_json, write_json
from pessimix.pipeline.steps import Step, key_of
from pessimix.pipeline.task import Task

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from pessimix.training.loop import Examples


def encoding(task: Task, encoder: EncoderSettings, tables: Mapping[str, pd.DataFrame], inputs: object) -> Step:
    """`inputs` stand for the encoder and the tables in its key."""
    name = f"{task.name}: encoding {', '.join(tables)}"
    return Step(name, key_of("encode", inputs), partial(_encode, task, encoder, tables))


def read_encoded(encoded: Path, name: str) -> tuple[Examples, int]:
    """One table's examples in that step's result, and how many of them were cut short."""
    import numpy as np

    from pessimix.model.stored_rows import read_rows
    from pessimix.training.loop import Examples

    folder = encoded / name
    return Examples(read_rows(folder), np.load(folder / "labels.npy")), read_json(folder / "truncated.json")


def frozen_output(task: Task, encoded: Path) -> dict[tuple[str, ...], np.ndarray]:
    """That of train's and dev's rows in the step's result, by their texts."""
    from pessimix.data.dataset import texts_of

    known: dict[tuple[str, ...], np.ndarray] = {}
    for name in ("train", "dev"):
        states = read_encoded(encoded, name)[0].rows.states_by_row()
        known.update(zip(texts_of(task.dataset("iid").table(name)).rows, states, strict=True))
    return known


def _encode(task: Task, settings: EncoderSettings, tables: Mapping[str, pd.DataFrame], out: Path, _: Path) -> None:
    import numpy as np

    from pessimix.api.encoding import TableEncoder
    from pessimix.model.devices import announce
    from pessimix.model.stored_rows import write_rows

    encoder, labels = TableEncoder(settings, task.params.compute.device_settings), task.dataset("iid").labels
    if encoder.frozen:
        announce(task.params.compute.device_settings)
    for name, table in tables.items():
        (folder := out / name).mkdir()
        examples, truncated = encoder.encode(
            f"{task.name} {name}", table, labels, folder, trained_on="train" in tables, keep=True
        )
        write_rows(examples.rows, folder)
        np.save(folder / "labels.npy", examples.labels)
        write_json(folder / "truncated.json", truncated)
