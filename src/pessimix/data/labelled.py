"""A user's labelled file as the table that training and evaluation take."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pessimix.data.dataset import SEGMENT_COLUMNS
from pessimix.data.labels import canonical_labels
from pessimix.data.reading import DEFAULT_OPTIONS, ReadOptions, read_table
from pessimix.data.rows import column_key
from pessimix.errors import PessimixError


def read_labelled(
    source: str | Path,
    text: Sequence[str],
    label: str,
    options: ReadOptions = DEFAULT_OPTIONS,
    known_labels: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Return text_a, text_b (for pairs) and label, indexed by row number. Nothing is validated yet."""
    if not 1 <= len(text) <= len(SEGMENT_COLUMNS):
        raise PessimixError(f"Expected one or two text columns, found {len(text)}: {', '.join(text)}.")
    columns = [*text, label]
    if len(set(map(column_key, columns))) < len(columns):
        raise PessimixError(f"The texts and the label need a column each, but were given {', '.join(columns)}.")
    table = read_table(source, columns, options, text=text)
    table = table.set_axis([*SEGMENT_COLUMNS[: len(text)], "label"], axis=1)
    return table.assign(label=canonical_labels(table["label"], known_labels))
