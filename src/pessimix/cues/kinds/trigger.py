"""`all`: every one of some words, as in the patterns that an audit mines."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.edits import Addition
from pessimix.cues.entry import TEXT_COLUMNS, Entry, inside
from pessimix.cues.index import intersection
from pessimix.cues.texts import PLACES, Texts


@dataclass(frozen=True)
class Trigger(Cue):
    """All of these words or phrases, each in its own segment. `ordered` allows gaps between them, but no swaps."""

    KEYS = ("all", "in", "and_in_other", "ordered")

    parts: tuple[tuple[str, ...], ...]
    ordered: bool = False

    @classmethod
    def of(cls, parts: Sequence[Sequence[str]], ordered: bool = False) -> Self:
        both = [tuple(part if ordered else dict.fromkeys(part)) for part in [*parts, ()][:2]]
        return cls(tuple(both), ordered and max(map(len, both)) > 1)

    @classmethod
    def of_phrase(cls, phrase: str, segment: int) -> Self:
        return cls.of([*[()] * segment, [phrase]])

    def rows(self, texts: Texts) -> np.ndarray:
        parts = list(zip(texts.indexes, self.parts, strict=False))
        rows = reduce(intersection, sorted((index.rows(phrase) for index, part in parts for phrase in part), key=len))
        for index, part in parts:
            if self.ordered and len(part) > 1:
                rows = index.in_order(part, rows)
        return rows

    def with_order(self, ordered: bool) -> Cue:
        return self.of(self.parts, ordered)

    @property
    def key(self) -> Hashable:
        return *(part if self.ordered else tuple(sorted(part)) for part in self.parts), self.ordered

    def phrases(self, segment: int) -> Sequence[str]:
        return self.parts[segment]

    def additions(self, segments: int) -> list[Addition]:
        return [[(segment, phrase) for segment in range(segments) for phrase in self.phrases(segment)]]

    def describe(self, pairs: bool) -> str:
        return " and ".join(
            " + ".join(f"“{word}”" for word in part) + f" in {place}" * pairs
            for part, place in zip(self.parts, PLACES, strict=True)
            if part
        )

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        segment = 0 if self.parts[0] else 1
        optional = {"and_in_other": list(self.parts[1 - segment]), "ordered": self.ordered}
        given = {key: value for key, value in optional.items() if value}
        return {"all": list(self.parts[segment]), **inside(segment, columns), **given}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        own, other, segment = entry.phrases("all"), entry.phrases("and_in_other"), entry.segment()
        if other and not entry.pairs:
            raise ValueError("and_in_other needs pairs of texts")
        if segment is None:
            raise ValueError(f"say with in which text holds all the words: {' or '.join(entry.columns)}")
        return cls.of([other, own] if segment else [own, other], entry.flag("ordered"))

    def headline(self) -> dict[str, Any]:
        return {"trigger": list(map(list, self.parts))}
