"""Changes to a user's table that leave the rest of it as it was: its columns, their types and their order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pessimix.cues.cells import cell_at
from pessimix.errors import warn
from pessimix.names import distinct_names, find_column

NAME = "The table"


@dataclass(frozen=True)
class Changes:
    """Rows are numbered from 0. A column is named as the user named it, which may be by a dotted path."""

    sources: np.ndarray  # for each row of the result, the row of hers that it is a copy of
    written: Mapping[str, Mapping[int, str]]  # by column and row of the result, a new text
    copied: Mapping[str, Mapping[int, int]]  # by column and row of the result, the row of hers whose cell it gets
    appended: Mapping[str, np.ndarray]  # new columns

    def to_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        result = frame.iloc[self.sources].copy()
        for name, cells in self._columns(list(frame), lambda name: frame[name].tolist()).items():
            if isinstance(kind := frame[name].dtype, pd.CategoricalDtype):
                kind = pd.CategoricalDtype(list(dict.fromkeys([*kind.categories, *cells])), kind.ordered)
            result[name] = pd.Series(cells, result.index, kind)
        return result.assign(**self._named(list(frame)))

    def to_arrow(self, table: pa.Table) -> pa.Table:
        result = table.take(self.sources)
        for name, cells in self._columns(table.column_names, lambda name: table[name].to_pylist()).items():
            field = table.field(name)
            if pa.types.is_dictionary(kind := field.type):  # its index may be too narrow for the new texts
                field = field.with_type(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
            result = result.set_column(table.column_names.index(name), field, pa.array(cells, field.type))
        for name, values in self._named(table.column_names).items():
            result = result.append_column(name, pa.array(values))
        return result

    def _columns(self, header: list[Any], cells_of: Any) -> dict[Any, list[Any]]:
        """All the cells of each column in which some change."""
        columns: dict[Any, list[Any]] = {}
        for path, changes in [*self.written.items(), *self.copied.items()]:
            if changes:
                name, _ = _step(path, header)
                own = cells_of(name)
                cells = columns.setdefault(name, [own[source] for source in self.sources])
                for row, change in changes.items():
                    new = change if isinstance(change, str) else cell_at({str(name): own[change]}, path, NAME)
                    cells[row] = _with_cell({name: cells[row]}, path, new)[name]
        return columns

    def _named(self, header: list[Any]) -> dict[str, np.ndarray]:
        names = distinct_names([*map(str, header), *self.appended])[len(header) :]
        for wanted, name in zip(self.appended, names, strict=True):
            if name != wanted:
                warn(f'Your column "{wanted}" stays as it is, so the new one is "{name}". Train with that one.')
        return dict(zip(names, self.appended.values(), strict=True))


def _step(path: str, keys: Any) -> tuple[Any, str]:
    """The key that a path starts with, or None, and the rest of it. As in `cell_at`, a whole name comes first."""
    if (key := find_column(NAME, path, tuple(keys))) is not None:
        return key, ""
    step, _, rest = path.partition(".")
    return find_column(NAME, step, tuple(keys)) if rest else None, rest


def _with_cell(value: Any, path: str, new: Any) -> Any:
    """A copy in which `cell_at` finds the new cell."""
    if not path:
        return [new] if isinstance(value, list | np.ndarray) and isinstance(new, str) else new
    if isinstance(value, dict):
        key, rest = _step(path, value)
        return value if key is None else value | {key: _with_cell(value[key], rest, new)}
    if not isinstance(value, list):
        return value
    step, _, rest = path.partition(".")
    if step.isdecimal():
        return [_with_cell(item, rest, new) if number == int(step) else item for number, item in enumerate(value)]
    return [_with_cell(item, path, new) for item in value]
