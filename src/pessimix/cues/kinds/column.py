"""`column`: another column of the table, such as a source, an author or a date."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.entry import TEXT_COLUMNS, Entry
from pessimix.cues.kinds.side import ManyValued
from pessimix.cues.texts import Texts
from pessimix.limits import MAX_GROUPS
from pessimix.names import column_key, distinct_names, listed, shorten

if TYPE_CHECKING:  # pandas is imported only once a column is read, which a saved model never does
    import pandas as pd

OTHER = "(other)"
LEAST_ROWS = 5  # of a value that is not pooled
MOST_RECORDED = 10  # values


@dataclass(frozen=True)
class Column(ManyValued):
    """Value 0 pools the cells that are rare or were never seen. The bands come next, and then the other values."""

    KEYS = ("column", "values", "cuts", "bands")

    name: str
    known: tuple[str, ...] = ()
    cuts: tuple[str, ...] = ()  # the lowest cell of each band but the first
    may_have_bands: bool = True
    distinct: int = field(default=0, compare=False)  # how many values it has met, with the rare ones

    @classmethod
    def of(cls, name: str, texts: Texts) -> Column:
        return cls(name).fitted_to(texts)

    def fitted_to(self, texts: Texts) -> Column:
        import pandas as pd

        from pessimix.cues.bands import bands_of

        if (cells := self._cells(texts)) is None:
            return self
        cuts = self.cuts
        if self.may_have_bands and not (cuts or self.known):
            cuts = tuple(cells[band.idxmin()] for band in bands_of(pd.Series(cells, dtype=str))[1:])
        cue = replace(self, cuts=cuts)
        counts = cells.value_counts()[cue._numbers(list(cells.categories)) == 0].drop(OTHER, errors="ignore")
        common = counts[counts >= LEAST_ROWS].sort_values(ascending=False, kind="stable").index
        known = (*self.known, *common[: max(0, MAX_GROUPS - len(self.known))])
        return replace(cue, known=known, distinct=max(self.distinct, len(self.known) + len(counts)))

    def values(self, texts: Texts) -> np.ndarray:
        if (cells := self._cells(texts)) is None:
            return np.zeros(len(texts), int)
        return texts.remembered(self, lambda: self._numbers(list(cells.categories))[cells.codes])

    @cached_property
    def value_names(self) -> Sequence[str]:
        from pessimix.cues.bands import rounded

        ends = list(map(rounded, self.cuts))
        inner = [f"{low} up to {high}" for low, high in pairwise(ends)]
        return distinct_names([OTHER, *([f"below {ends[0]}", *inner, f"from {ends[-1]}"] if ends else []), *self.known])

    def side(self, value: str) -> Cue:
        from pessimix.cues.columns import value_name

        # A value that she names counts however rare it is.
        is_new = self.number_of(value := value_name(value)) is None
        return ManyValued.side(replace(self, known=(*self.known, value)) if is_new else self, value)

    @property
    def key(self) -> Hashable:
        return "column", column_key(self.name)

    @property
    def needed_column(self) -> str:
        return self.name

    def obstacle(self, texts: Texts) -> str | None:
        from pessimix.cues.columns import column_names

        if (cells := self._cells(texts)) is None:
            others = listed(column_names(texts.columns))
            return f'has no column "{self.name}" beside its texts and its label. Its other columns are {others}'
        if len(cells.categories) == 1:
            return f'has the one value "{shorten(cells[0])}" in every row of "{self.name}"'
        if not self.values(texts).any():
            return f'has no value that {LEAST_ROWS} rows share in "{self.name}", and no numbers or ISO dates'
        return None

    def describe(self, pairs: bool) -> str:
        return f"a value of the column “{self.name}”"

    def short_name(self) -> str:
        return self.name

    def for_record(self) -> Cue:
        """A few values are kinds of row, as labels are. Many, or addresses, may be people."""
        is_few = max(self.distinct, len(self.known)) <= MOST_RECORDED
        return self if is_few and not any("@" in value for value in self.known) else replace(self, known=())

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        lists = {key: list(items) for key, items in (("cuts", self.cuts), ("values", self.known)) if items}
        return {"column": self.name, **lists, **({} if self.may_have_bands else {"bands": False})}

    def entry_for(self, value: str, columns: Sequence[str]) -> dict[str, Any]:
        return {"column": self.name} if value in self.known else self.entry(columns)

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        from pessimix.cues.bands import band_numbers
        from pessimix.cues.columns import value_name

        name, cuts = entry.text("column"), tuple(entry.phrases("cuts"))
        known = {column_key(value): value for value in map(value_name, entry.phrases("values"))}
        if max(len(known), len(cuts)) > MAX_GROUPS:
            raise ValueError(f"a column may have at most {MAX_GROUPS:,} values")
        band_numbers([], cuts)  # which refuses cuts that are out of order
        return cls(name, tuple(known.values()), cuts, entry.flag("bands", default=True))

    def _cells(self, texts: Texts) -> pd.Categorical | None:
        from pessimix.cues.columns import values_of

        if (cells := texts.column(self.name)) is None:
            return None
        return texts.remembered(("values", self.name), lambda: values_of(cells))

    def _numbers(self, cells: Sequence[str]) -> np.ndarray:
        from pessimix.cues.bands import band_numbers

        first = len(self.value_names) - len(self.known)
        places = {column_key(value): number for number, value in enumerate(self.known, first)}
        numbers = np.array([places.get(column_key(cell), 0) for cell in cells], int)
        return np.where(numbers, numbers, band_numbers(cells, self.cuts) + 1) if self.cuts else numbers
