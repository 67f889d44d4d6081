"""A user's tables as validated train and dev sets, before any model is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pessimix.data.dataset import segments
from pessimix.data.several_labels import require_one_label
from pessimix.data.splitting import hold_out, sample_rows
from pessimix.data.tables import Table, labelled_table, source_of
from pessimix.data.validation import validate
from pessimix.files import fingerprint

DEV_FRACTION = 0.1


@dataclass(frozen=True)
class TrainingSets:
    tables: dict[str, pd.DataFrame]  # train and dev
    sources: dict[str, str]
    labels: list[str]

    def about(self, name: str) -> dict[str, object]:
        """For the model card. `content` tells later whether a table has these same rows."""
        table = self.tables[name]
        content = fingerprint([segments(table), table["label"].tolist()])
        return {"source": self.sources[name], "content": content, "rows": len(table)}


def training_sets(
    table: Table,
    dev: Table | None,
    text: Sequence[str],
    label: str,
    seed: int,
    max_rows: int | None = None,
    labels: list[str] | None = None,
) -> TrainingSets:
    """`labels` are those of a model that exists. Otherwise they are the table's, in alphabetical order."""
    names = {"train": source_of(table, "The table"), "dev": source_of(dev, "The dev table")}
    tables = {"train": labelled_table(table, text, label, names["train"], labels)}
    if labels is None:
        require_one_label(table, label, names["train"])
    labels = labels or sorted(set(tables["train"]["label"]) - {""})
    if dev is not None:
        tables["dev"] = labelled_table(dev, text, label, names["dev"], labels)
    validate(tables, names, labels)
    # The model card travels with the model, so it names files but not the folders that they were in.
    sources = {name: Path(source_of(given, "a table")).name for name, given in (("train", table), ("dev", dev))}
    if dev is None:
        tables["train"], tables["dev"] = hold_out(tables["train"], DEV_FRACTION, seed)
        sources["dev"] = f"held out from {sources['train']}"
    tables["train"] = sample_rows(tables["train"], max_rows, seed)
    return TrainingSets(tables, sources, labels)
