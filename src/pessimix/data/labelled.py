"""A user's labelled file as the table that training and evaluation take."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pessimix.data.reading import DEFAULT_OPTIONS, read_table
from pessimix.data.rows import ReadOptions
from pessimix.data.several_labels import require_one_label
from pessimix.data.tables import labelled_table


def read_labelled(
    source: str | Path,
    text: Sequence[str],
    label: str,
    options: ReadOptions = DEFAULT_OPTIONS,
    known_labels: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Return text_a, text_b (for pairs) and label, indexed by row number. Nothing is validated yet."""
    table = read_table(source, [*text, label], options, text=text)
    rows = labelled_table(table, text, label, str(source), known_labels)
    if known_labels is None:
        require_one_label(table, label, str(source))
    return rows
