"""Some rows: their texts and their other columns, with what cues ask of them worked out once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from pessimix.cues.index import WordIndex
from pessimix.cues.words import words

Row = tuple[str, ...]  # one text, or a pair
PLACES = ("the first text", "the second text")
EMPTY = "(empty)"  # the value of an empty cell
Result = TypeVar("Result")


class Texts:
    """`segments` has one list of texts or, for pairs, two. `columns` has the table's other columns, by her names."""

    def __init__(self, segments: Sequence[Sequence[str]], columns: Mapping[str, Sequence[Any]] | None = None) -> None:
        self.segments, self.columns = segments, columns or {}
        self._remembered: dict[Hashable, Any] = {}

    @classmethod
    def from_rows(cls, rows: Iterable[Row], columns: Mapping[str, Sequence[Any]] | None = None) -> Texts:
        return cls(list(zip(*rows, strict=True)), columns)

    @classmethod
    def joined(cls, parts: Sequence[Texts]) -> Texts:
        """One after another. A column that some of them lack is empty there."""
        names = dict.fromkeys(name for part in parts for name in part.columns)
        return cls(
            [list(chain(*texts)) for texts in zip(*(part.segments for part in parts), strict=True)],
            {name: [cell for part in parts for cell in part.columns.get(name, [""] * len(part))] for name in names},
        )

    def __len__(self) -> int:
        return len(self.segments[0])

    @cached_property
    def rows(self) -> list[Row]:
        return list(zip(*self.segments, strict=True))

    def take(self, numbers: Iterable[int]) -> Texts:
        numbers = list(numbers)
        return Texts(
            [[texts[number] for number in numbers] for texts in self.segments],
            {name: [cells[number] for number in numbers] for name, cells in self.columns.items()},
        )

    def chunks(self, size: int) -> Iterator[Texts]:
        return (self.take(range(start, min(start + size, len(self)))) for start in range(0, len(self), size))

    def with_rows(self, rows: Iterable[Row]) -> Texts:
        """Each row with other texts in place of its own, and its other columns as they were."""
        edited = [row for row, _ in zip(rows, range(len(self)), strict=True)]
        return Texts([[row[segment] for row in edited] for segment in range(len(self.segments))], self.columns)

    def column(self, name: str) -> Sequence[Any] | None:
        """Its cells. Letter case and spacing do not count, and a dotted path leads into a nested column."""
        from pessimix.cues.columns import cells_of  # which needs pandas

        return self.remembered(("cells", name), lambda: cells_of(self.columns, name))

    def remembered(self, key: Hashable, work: Callable[[], Result]) -> Result:
        if key not in self._remembered:
            self._remembered[key] = work()
        return self._remembered[key]

    @cached_property
    def indexes(self) -> list[WordIndex]:
        return list(map(WordIndex, self.segments))

    @cached_property
    def measures(self) -> dict[str, np.ndarray]:
        """Each row's length_a and, for pairs, length_b and overlap."""
        found = {
            name: np.array([len(_content_words(text)) for text in texts])
            for name, texts in zip(("length_a", "length_b"), self.segments, strict=False)
        }
        if len(self.segments) == 2:
            found["overlap"] = np.array(list(map(overlap, *self.segments)))
        return found


def overlap(first: str, second: str) -> float:
    """The share of the second text's distinct words that the first holds too."""
    wanted = set(_content_words(second))
    return len(wanted.intersection(words(first))) / len(wanted) if wanted else 0.0


def _content_words(text: str) -> list[str]:
    return [word for word in words(text) if word[0].isalnum()]
