"""The groups that a column sorts rows into: one for each value or, for numbers and dates, a few bands."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pessimix.data.cells import loose_text
from pessimix.names import distinct_names

NO_GROUP = "(empty)"
BANDS = 5
MAX_UNBANDED = 20  # so that ratings, months and small codes keep a group each
_NEEDLESS_DIGITS = re.compile(r"(\.0*\d{4})\d+|\.0$|[ T]00:00:00$")


def group_names(values: Iterable[Any]) -> pd.Categorical:
    """Each row's group, from its cell. Bands come first and in order, named such as "70 to 94"."""
    cells = pd.Series(list(map(loose_text, values)), dtype=str).str.strip().replace("", NO_GROUP)
    positions = _positions(cells)
    # Equal values share their middle rank, so a value that most rows have is a band of its own.
    numbers = (positions.rank() - 0.5) * BANDS // len(positions)
    bands = [band for _, band in positions.groupby(numbers)]
    names = distinct_names(_band_name(cells[band.idxmin()], cells[band.idxmax()]) for band in bands)
    for name, band in zip(names, bands, strict=True):
        cells[band.index] = name
    return pd.Categorical(cells, [*names, *sorted(set(cells) - set(names))])


def rows_by_group(values: Iterable[Any]) -> dict[str, np.ndarray]:
    """The positions of each group's rows."""
    groups = group_names(values)
    rows = pd.Series(groups.codes).groupby(groups.codes).indices
    return {name: np.asarray(rows[code]) for code, name in enumerate(groups.categories)}


def _positions(cells: pd.Series) -> pd.Series:
    """The numbers or ISO dates among the cells, if the column is mostly many of those. Otherwise nothing."""
    numbers = pd.to_numeric(cells.mask(cells.str.match(r"0\d")), errors="coerce")  # 007 is a code
    dated = cells.where(cells.str.match(r"\d{4}[-/]\d"))
    dates = pd.to_datetime(dated, format="ISO8601", errors="coerce", utc=True)
    many = max(MAX_UNBANDED, cells.nunique() // 2)
    return next((found.dropna() for found in (numbers, dates) if found.nunique() > many), numbers[:0])


def _band_name(lowest: str, highest: str) -> str:
    return " to ".join(dict.fromkeys(_NEEDLESS_DIGITS.sub(r"\1", end) for end in (lowest, highest)))
