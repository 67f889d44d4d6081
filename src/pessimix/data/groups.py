"""The groups that a column sorts rows into: one for each value or, for numbers and dates, a few bands."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pessimix.cues.bands import bands_of, rounded
from pessimix.cues.cells import loose_text
from pessimix.cues.texts import EMPTY
from pessimix.names import distinct_names


def group_names(values: Iterable[Any]) -> pd.Categorical:
    """Each row's group, from its cell. Bands come first and in order, named such as "70 to 94"."""
    cells = pd.Series(list(map(loose_text, values)), dtype=str).str.strip().replace("", EMPTY)
    bands = bands_of(cells)
    ends = (map(rounded, cells[[band.idxmin(), band.idxmax()]]) for band in bands)
    names = distinct_names(" to ".join(dict.fromkeys(both)) for both in ends)
    for name, band in zip(names, bands, strict=True):
        cells[band.index] = name
    return pd.Categorical(cells, [*names, *sorted(set(cells) - set(names))])


def rows_by_group(values: Iterable[Any]) -> dict[str, np.ndarray]:
    """The positions of each group's rows."""
    groups = group_names(values)
    rows = pd.Series(groups.codes).groupby(groups.codes).indices
    return {name: np.asarray(rows[code]) for code, name in enumerate(groups.categories)}
