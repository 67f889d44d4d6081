"""A user's table in memory, read as a file would be: a DataFrame or a `datasets.Dataset` in, text columns out."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pessimix.data.cells import checked_text
from pessimix.data.dataset import OTHER, SEGMENT_COLUMNS
from pessimix.data.labels import canonical_labels
from pessimix.data.rows import MissingColumn
from pessimix.errors import PessimixError, argument
from pessimix.names import column_key, distinct_names, find_column

Table = Any  # a pandas DataFrame or a datasets.Dataset
SOURCE = "source"  # the key in a DataFrame's `attrs` that holds the name of the file that it came from
IS_CHUNK = "is_chunk"  # and the key that marks rows from a file, which is checked whole as it is read


def is_table(value: object) -> bool:
    return isinstance(value, pd.DataFrame) or (hasattr(value, "features") and hasattr(value, "select_columns"))


def source_of(table: Table, default: str) -> str:
    """What messages call the table."""
    return str(getattr(table, "attrs", {}).get(SOURCE, default))


def text_table(table: Table, columns: Sequence[str], role: str = "text", name: str = "The table") -> pd.DataFrame:
    """Those columns as text, under the table's own index. `role` is the argument that named them."""
    name = source_of(table, name)
    frame = _named_frame(table, columns, role, name)
    texts = {
        column: [checked_text(cell, name, row, column) for row, cell in zip(frame.index, cells.tolist(), strict=True)]
        for column, (_, cells) in zip(columns, frame.items(), strict=True)
    }
    result = pd.DataFrame(texts, frame.index, dtype=str)
    result.attrs = dict(getattr(table, "attrs", {}))
    return result


def labelled_table(
    table: Table, text: Sequence[str], label: str, name: str, known: Sequence[str] | None = None, prefix: str = ""
) -> pd.DataFrame:
    """text_a, text_b (for pairs), label, and the rest, which `other_columns` gives back.

    `prefix` starts the names of the arguments that chose the columns.
    """
    rows = unlabelled_table(table, text, [label], name, prefix)
    labels = canonical_labels(text_table(table, [label], f"{prefix}label", name)[label], known)
    rows.insert(len(text), "label", labels.array)
    return rows


def unlabelled_table(table: Table, text: Sequence[str], labels: Sequence[str], name: str, prefix: str) -> pd.DataFrame:
    """All of `labelled_table` but the label."""
    if not 1 <= len(text) <= len(SEGMENT_COLUMNS):
        raise PessimixError(f"Expected one or two text columns, found {len(text)}: {', '.join(text)}.")
    if len(set(map(column_key, named := [*text, *labels]))) < len(named):
        raise PessimixError(f"The texts and the label need a column each, but were given {', '.join(named)}.")
    texts = text_table(table, text, f"{prefix}text", name)
    if len(texts) and IS_CHUNK not in texts.attrs:
        require_texts(name, text, filled_columns(texts, text))
    used = [_find(table, column, f"{prefix}label", source_of(table, name)) for column in named]
    others = _frame(table, [column for column in dict.fromkeys(_header(table)) if column not in used])
    others = others.set_axis(distinct_names(f"{OTHER}{column}" for column in others.columns), axis=1)
    result = pd.concat([texts.set_axis(SEGMENT_COLUMNS[: len(text)], axis=1), others], axis=1)
    result.attrs = texts.attrs
    return result


def column_cells(table: Table, column: str, role: str, name: str) -> pd.Series:
    """As the table has them, and not as text."""
    return _named_frame(table, [column], role, source_of(table, name)).iloc[:, 0].rename(column)


def filled_columns(table: pd.DataFrame, text: Sequence[str]) -> set[str]:
    return {column for column in text if any(map(str.strip, table[column]))}


def require_texts(name: str, text: Sequence[str], filled: set[str]) -> None:
    if empty := [column for column in text if column not in filled]:
        raise PessimixError(f'{name} has no text in any row of "{empty[0]}". Check that it is the right column.')


def require_labels(labels: pd.Series, name: str, what: str = "label") -> None:
    if (unlabelled := labels.str.strip() == "").any():
        raise PessimixError(f"{name}, row {unlabelled.idxmax()}, has no {what}. Fill it in, or remove the row.")


def cells_by_column(table: Table) -> dict[str, list[Any]]:
    return {str(name): cells.tolist() for name, cells in _frame(table, list(dict.fromkeys(_header(table)))).items()}


def has_column(table: Table, column: str) -> bool:
    return column_key(column) in map(column_key, _header(table))


def _header(table: Table) -> tuple[Any, ...]:
    return tuple(table.columns if isinstance(table, pd.DataFrame) else table.column_names)


def _find(table: Table, column: str, role: str, name: str) -> Any:
    if (found := find_column(name, column, _header(table))) is None:
        raise PessimixError(f"{MissingColumn(name, column, _header(table))} Name the right one with {argument(role)}.")
    return found


def _named_frame(table: Table, columns: Sequence[str], role: str, name: str) -> pd.DataFrame:
    if not is_table(table):
        raise PessimixError(f"{name} must be a pandas DataFrame or a datasets.Dataset, not a {type(table).__name__}.")
    return _frame(table, [_find(table, column, role, name) for column in columns])


def _frame(table: Table, columns: list[Any]) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table[columns]
    arrow = table.with_format("arrow")[:]  # which copies nothing, and decodes no image or sound
    frame = arrow.select(columns).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    for column in set(columns):
        feature = table.features[column]
        if names := dict(enumerate(getattr(getattr(feature, "feature", feature), "names", ()))):  # a ClassLabel's
            frame[column] = pd.Series([_class_name(cell, names) for cell in arrow[column].to_pylist()], dtype=object)
    return frame.reindex(range(len(table)))


def _class_name(cell: Any, names: dict[int, str]) -> Any:
    return [names.get(item, item) for item in cell] if isinstance(cell, list) else names.get(cell, cell)
