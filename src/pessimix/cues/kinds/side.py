"""`is`: one value of a cue that has several, against all its other values."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.entry import TEXT_COLUMNS, Entry
from pessimix.cues.texts import Texts
from pessimix.names import column_key, listed, shorten


class ManyValued(Cue):
    """A kind that works out `values`, from which the rest follows."""

    def rows(self, texts: Texts) -> np.ndarray:
        return np.flatnonzero(self.values(texts))

    def sides(self) -> list[Cue]:
        return [Side(self, number) for number in range(len(self.value_names))] if self.many_valued else [self]

    def side(self, value: str) -> Cue:
        if (number := self.number_of(value)) is None:
            raise ValueError(f'is names "{value}", but the values are {listed(self.value_names)}')
        return Side(self, number)

    def number_of(self, value: str) -> int | None:
        keys = list(map(column_key, self.value_names))
        return keys.index(column_key(value)) if column_key(value) in keys else None

    def entry_for(self, value: str, columns: Sequence[str]) -> dict[str, Any]:
        """As much of its entry as tells that value from the others."""
        return self.entry(columns)


@dataclass(frozen=True)
class Side(Cue):
    KEYS = ("is",)

    whole: ManyValued
    number: int

    @property
    def value(self) -> str:
        return self.whole.value_names[self.number]

    def rows(self, texts: Texts) -> np.ndarray:
        if self.needed_column and texts.column(self.needed_column) is None:
            return np.empty(0, int)
        return np.flatnonzero(self.whole.values(texts) == self.number)

    def fitted_to(self, texts: Texts) -> Cue:
        return self.whole.fitted_to(texts).side(self.value)

    @property
    def key(self) -> Hashable:
        return self.whole.key, column_key(self.value)

    @property
    def needed_column(self) -> str | None:
        return self.whole.needed_column

    @property
    def can_be_subtracted(self) -> bool:
        return self.whole.can_be_subtracted

    def obstacle(self, texts: Texts) -> str | None:
        return self.whole.obstacle(texts)

    def describe(self, pairs: bool) -> str:
        return f"{self.whole.short_name()} “{shorten(self.value, 60)}”"

    def short_name(self) -> str:
        return f"{self.whole.short_name()}: {shorten(self.value, 60)}"

    def for_record(self) -> Cue:
        return self.whole.for_record().side(self.value)

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        return {**self.whole.entry_for(self.value, columns), "is": self.value}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        raise ValueError("is goes with column")
