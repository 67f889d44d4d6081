"""One cell, of a file or of a table in memory, as text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pessimix.data.nested import dotted_paths
from pessimix.data.unpacking import listed
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS

# Takes a cell as the format gives it, and returns its text or raises ValueError.
Converter = Callable[[Any], str]


class _NotOneValue(ValueError):
    def __init__(self, cell: list[Any] | dict[str, Any]) -> None:
        found = "an object" if isinstance(cell, dict) else f"a list of {len(cell):,}"
        super().__init__(f"expected one text or number, found {found}")
        self.cell = cell

    def advice(self, column: str) -> str:
        paths = [path for path in dict.fromkeys(dotted_paths(self.cell, column)) if path != column]
        if paths:
            return f"Name a part of it with a dotted path: {listed(paths)}"
        return "A row has one label, as Pessimix does not do multi-label classification. Keep one item"


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, np.ndarray | tuple | set):
        cell = list(cell)
    if not isinstance(cell, list | dict) and pd.isna(cell):
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, list) and len(cell) <= 1:  # as labelling tools export a label
        return cell_text(cell[0]) if cell else ""
    if isinstance(cell, list | dict):
        raise _NotOneValue(cell)
    return str(cell)


def loose_text(cell: Any) -> str:
    """For a column that is only carried along, which is never a reason to refuse a table."""
    try:
        return cell_text(cell).encode(errors="replace").decode()
    except ValueError:
        return "(not one value)"


def checked_text(cell: Any, name: str, row: object, column: str, convert: Converter = cell_text) -> str:
    try:
        text = convert(cell)
        if len(text) > MAX_CELL_CHARACTERS:
            raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_CELL_CHARACTERS:,}")
        text.encode()  # JSON can spell half an emoji, which no tokenizer takes
    except ValueError as error:
        problem = "it holds a broken character" if isinstance(error, UnicodeError) else error
        advice = error.advice(column) if isinstance(error, _NotOneValue) else "Mend or remove the row"
        raise PessimixError(f'{name}, row {row}, column "{column}": {problem}. {advice}.') from None
    return text
