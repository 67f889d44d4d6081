"""A user's files as validated train and dev tables, before any model is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pessimix.data.dataset import segments
from pessimix.data.labelled import read_labelled
from pessimix.data.rows import ReadOptions
from pessimix.data.splitting import hold_out, sample_rows
from pessimix.data.validation import validate
from pessimix.files import fingerprint

DEV_FRACTION = 0.1


@dataclass(frozen=True)
class TrainingData:
    tables: dict[str, pd.DataFrame]  # train and dev
    sources: dict[str, str]
    labels: list[str]


def read_training_data(
    train: str,
    dev: str | None,
    text: Sequence[str],
    label: str,
    reading: ReadOptions,
    max_rows: int | None,
    seed: int,
    labels: list[str] | None = None,
) -> TrainingData:
    """`labels` are those of a model that exists. Otherwise they are the training file's."""
    tables = {"train": read_labelled(train, text, label, reading, labels)}
    labels = labels or sorted(set(tables["train"]["label"]) - {""})
    if dev:
        tables["dev"] = read_labelled(dev, text, label, reading, labels)
    validate(tables, {"train": train, "dev": dev or ""}, labels)
    if not dev:
        tables["train"], tables["dev"] = hold_out(tables["train"], DEV_FRACTION, seed)
    tables["train"] = sample_rows(tables["train"], max_rows, seed)
    # The model card travels with the model, so it names files but not the folders that they were in.
    sources = {"train": Path(train).name, "dev": Path(dev).name if dev else f"held out from {Path(train).name}"}
    return TrainingData(tables, sources, labels)


def content_fingerprint(table: pd.DataFrame) -> str:
    return fingerprint([segments(table), table["label"].tolist()])
