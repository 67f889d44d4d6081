"""One cell, of a file or of a table in memory: where it stands in a nested row, and its text."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pessimix.names import find_column

ABSENT = object()
ITEMS_SEARCHED = 20


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, dict):
        raise ValueError("expected one text or number, found an object")
    if isinstance(cell, list | tuple | set | np.ndarray):
        if len(cell) > 1:
            raise ValueError(f"expected one text or number, found a list of {len(cell):,}")
        return cell_text(next(iter(cell), None))  # as labelling tools export a label
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return cell.decode() if isinstance(cell, bytes) else "" if pd.isna(cell) else str(cell)


def loose_text(cell: Any) -> str:
    """For a column that is only carried along, which is never a reason to refuse a table."""
    try:
        return cell_text(cell).encode(errors="replace").decode()
    except ValueError:
        return "(not one value)"


def cell_at(value: Any, path: str, name: str) -> Any:
    """What a dotted path leads to, or ABSENT. A key that has a dot in its name comes before a path."""
    step, _, rest = path.partition(".")
    if isinstance(value, dict):
        if path in value:
            return value[path]
        if (key := find_column(name, path, tuple(value))) is not None:
            return value[key]
        return cell_at(value.get(find_column(name, step, tuple(value))), rest, name) if rest else ABSENT
    if not isinstance(value, list):
        return ABSENT
    if step.isdecimal():
        item = value[int(step)] if int(step) < len(value) else ABSENT
        return cell_at(item, rest, name) if rest else item
    found = [cell for item in value if (cell := cell_at(item, path, name)) is not ABSENT]
    return found[0] if len(found) == 1 else found or ABSENT


def dotted_paths(value: Any, above: str = "") -> Iterator[str]:
    """The path of each text or number in a value, as a column would name it."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from dotted_paths(inner, f"{above}.{key}" if above else key)
    elif isinstance(value, list) and value:
        for item in value[:ITEMS_SEARCHED]:
            yield from dotted_paths(item, above)
    else:
        yield above
