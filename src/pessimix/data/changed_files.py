"""Writing a user's file again with some changes, from its cells as its format has them and not as text."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from pessimix.data.arrow_tables import read_parquet
from pessimix.data.changes import Changes
from pessimix.data.reading import READERS, read_table
from pessimix.data.rows import RECORD, ReadOptions
from pessimix.data.writing import column_kinds, list_kinds, looks_like_a_formula, replacing, write_records
from pessimix.errors import PessimixWarning, warn
from pessimix.names import column_key


def write_changed(
    source: str, reading: ReadOptions, text: Sequence[str], labels: Sequence[str], changes: Changes, out: Path
) -> None:
    """`changes` are to the rows that `read_table` gives."""
    with warnings.catch_warnings(action="ignore", category=PessimixWarning):  # the first reading gave them
        records = read_table(source, [*text, *labels], reading, text=text, labels=labels, keep="records")[RECORD]
    if READERS.get(Path(source).suffix.lower()) is read_parquet and out.suffix.lower() == ".parquet":
        with replacing(out) as draft:  # Arrow keeps each type, and the class names that `datasets` records
            pq.write_table(changes.to_arrow(pq.read_table(source).take(records.index.to_numpy() - 1)), draft)
        return
    rows = changes.to_frame(pd.DataFrame(records.tolist(), dtype=object)).to_dict("records")
    kinds = column_kinds(rows, out)
    write_records(
        rows, kinds | list_kinds(rows, [name for name in kinds if column_key(name) in map(column_key, labels)]), out
    )
    if out.suffix.lower() in (".csv", ".tsv") and (
        count := sum(looks_like_a_formula(cell) for row in rows for cell in row.values() if isinstance(cell, str))
    ):
        warn(
            f"{count:,} cells start with a sign such as = or @, so they now have an apostrophe in front, which keeps a "
            "spreadsheet from running them. To train on them as they were, write .parquet, .jsonl or .xlsx."
        )
