"""A user's table in memory, read as a file would be: a DataFrame or a `datasets.Dataset` in, text columns out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pessimix.data.cells import checked_text
from pessimix.data.dataset import SEGMENT_COLUMNS
from pessimix.data.labels import canonical_labels
from pessimix.data.rows import MissingColumn, column_key
from pessimix.errors import PessimixError, argument

Table = Any  # a pandas DataFrame or a datasets.Dataset
SOURCE = "source"  # the key in a DataFrame's `attrs` that holds the name of the file that it came from


def is_table(value: object) -> bool:
    return isinstance(value, pd.DataFrame) or (hasattr(value, "features") and hasattr(value, "select_columns"))


def source_of(table: Table, default: str) -> str:
    """What messages call the table."""
    return str(getattr(table, "attrs", {}).get(SOURCE, default))


def text_table(table: Table, columns: Sequence[str], role: str = "text", name: str = "The table") -> pd.DataFrame:
    """Those columns as text, under the table's own index. `role` is the argument that named them."""
    name = source_of(table, name)
    if not is_table(table):
        raise PessimixError(f"{name} must be a pandas DataFrame or a datasets.Dataset, not a {type(table).__name__}.")
    index = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(table))
    cells = {column: _cells(table, _find(table, column, role, name)) for column in columns}
    texts = {
        column: [checked_text(cell, name, row, column) for row, cell in zip(index, values, strict=True)]
        for column, values in cells.items()
    }
    result = pd.DataFrame(texts, index, dtype=str)
    result.attrs = dict(getattr(table, "attrs", {}))
    return result


def labelled_table(
    table: Table, text: Sequence[str], label: str, name: str, known: Sequence[str] | None = None, prefix: str = ""
) -> pd.DataFrame:
    """text_a, text_b (for pairs) and label. `prefix` starts the names of the arguments that chose the columns."""
    if not 1 <= len(text) <= len(SEGMENT_COLUMNS):
        raise PessimixError(f"Expected one or two text columns, found {len(text)}: {', '.join(text)}.")
    if len(set(map(column_key, [*text, label]))) <= len(text):
        raise PessimixError(f"The texts and the label need a column each, but were given {', '.join([*text, label])}.")
    texts = text_table(table, text, f"{prefix}text", name).set_axis(SEGMENT_COLUMNS[: len(text)], axis=1)
    labels = canonical_labels(text_table(table, [label], f"{prefix}label", name)[label], known)
    return texts.assign(label=labels.array)


def require_labels(labels: pd.Series, name: str, what: str = "label") -> None:
    if (unlabelled := labels.str.strip() == "").any():
        raise PessimixError(f"{name}, row {unlabelled.idxmax()}, has no {what}. Fill it in, or remove the row.")


def has_column(table: Table, column: str) -> bool:
    return column_key(column) in map(column_key, _header(table))


def _header(table: Table) -> list[Any]:
    return list(table.columns if isinstance(table, pd.DataFrame) else table.column_names)


def _find(table: Table, column: str, role: str, name: str) -> Any:
    header = _header(table)
    found = [cell for cell in header if cell == column] or [c for c in header if column_key(c) == column_key(column)]
    if not found:
        raise PessimixError(f"{MissingColumn(name, column, header)} Name the right one with {argument(role)}.")
    if len(found) > 1:
        raise PessimixError(f'{name} has more than one column "{column}". Rename all but one.')
    return found[0]


def _cells(table: Table, column: Any) -> list[Any]:
    if isinstance(table, pd.DataFrame):
        cells = table[column].astype(object).where(table[column].notna(), None)
        return [list(cell) if isinstance(cell, np.ndarray | tuple | set) else cell for cell in cells]
    cells = table.with_format(None).select_columns([column]).to_dict()[column]
    names = dict(enumerate(getattr(table.features[column], "names", ())))  # a ClassLabel's
    return [names.get(cell, cell) for cell in cells] if names else cells
