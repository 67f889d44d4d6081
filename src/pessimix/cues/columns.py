"""A table's other columns, read alike whether they came from a file, a DataFrame or a Dataset."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from pessimix.cues.cells import ABSENT, cell_at, dotted_paths, loose_text
from pessimix.cues.texts import EMPTY
from pessimix.names import column_key, find_column

Columns = Mapping[str, Sequence[Any]]
ROWS_SEARCHED = 100  # for the paths inside a nested column
# What pandas adds to a whole number in a column that has an empty cell, and to a date.
_ADDED = re.compile(r"^(-?\d+)\.0$|^(\d{4}-\d\d-\d\d)[ T]00:00:00$")
_TABLE = "The table"


def cells_of(columns: Columns, name: str) -> Sequence[Any] | None:
    """`name` may be a dotted path into a nested column."""
    if (found := find_column(_TABLE, name, tuple(columns))) is not None:
        return columns[found]
    outer, _, path = name.partition(".")
    if not path or (found := find_column(_TABLE, outer, tuple(columns))) is None:
        return None
    cells = [cell_at(_nested(cell), path, _TABLE) for cell in columns[found]]
    return None if all(cell is ABSENT for cell in cells) else [None if cell is ABSENT else cell for cell in cells]


def column_names(columns: Columns) -> list[str]:
    """With the dotted paths inside a nested column in place of its own name."""
    found: list[str] = []
    for name, cells in columns.items():
        objects = [cell for cell in map(_nested, cells[:ROWS_SEARCHED]) if isinstance(cell, dict) and cell]
        found += [path for cell in objects for path in dotted_paths(cell, name)] or [name]
    return list(dict.fromkeys(found))


def values_of(cells: Sequence[Any]) -> pd.Categorical:
    """Letter case and spacing do not count, and a value is spelled as it first is."""
    codes, written = pd.factorize(pd.Series(list(map(loose_text, cells)), dtype=object))
    first: dict[str, str] = {}
    names = [first.setdefault(column_key(name), name) for name in map(value_name, written)]
    return pd.Categorical(names).take(codes)


def value_name(text: str) -> str:
    return _ADDED.sub(r"\1\2", " ".join(text.split())) or EMPTY


def _nested(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell
