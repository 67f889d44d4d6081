"""A set that a task card merges from several sources, with a column that says where each row came from."""

from collections.abc import Mapping

import pandas as pd

from pessimix.data.dataset import OTHER
from pessimix.errors import PessimixError
from pessimix.names import distinct_names

SOURCE_COLUMN = "source"


def taken(table: pd.DataFrame, counts: Mapping[str, int], source: str) -> pd.DataFrame:
    """The first rows of each of those labels, or for a negative count the last. With no counts, all the rows."""
    kept = pd.Series(not counts, table.index)
    for label, count in counts.items():
        if len(rows := table.index[table["label"] == label]) < abs(count):
            raise PessimixError(
                f'The card takes {abs(count):,} "{label}" rows from {source}, which has {len(rows):,}. Take fewer.'
            )
        kept[rows[:count] if count >= 0 else rows[count:]] = True
    return table[kept]


def merged(parts: Mapping[str, pd.DataFrame], groups: list[str]) -> pd.DataFrame:
    """A file's own column of that name gets a number."""
    table = pd.concat(part.set_axis([f"{row} of {name}" for row in part.index]) for name, part in parts.items())
    column, names = OTHER + SOURCE_COLUMN, [name for name, part in parts.items() for _ in range(len(part))]
    table = table.fillna("").set_axis(distinct_names([column, *table])[1:], axis=1)
    return table.assign(**dict.fromkeys([column, *[SOURCE_COLUMN] * (SOURCE_COLUMN in groups)], names))
