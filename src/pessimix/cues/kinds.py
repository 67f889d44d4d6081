"""A cue says which rows hold it. These are its kinds."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from typing import Any

import numpy as np

from pessimix.cues.index import intersection
from pessimix.cues.texts import Texts

PLACES = (" in the first text", " in the second text")


class Cue(ABC):
    @abstractmethod
    def rows(self, texts: Texts) -> np.ndarray:
        """The sorted numbers of the rows that hold it."""

    @abstractmethod
    def describe(self, pairs: bool) -> str:
        """Words that can follow "rows with"."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The keys that name it in an audit's files. `cue_from_json` reads them."""

    def phrases(self, segment: int) -> Sequence[str]:
        """The words and phrases that it looks for in that text of a row."""
        return ()


@dataclass(frozen=True)
class Trigger(Cue):
    """All of these words or phrases, each in its own segment. `ordered` allows gaps between them, but no swaps."""

    parts: tuple[tuple[str, ...], ...]
    ordered: bool = False

    @classmethod
    def of(cls, parts: Sequence[Sequence[str]], ordered: bool = False) -> Trigger:
        both = [*parts, ()][:2]
        return cls(tuple(tuple(part if ordered else dict.fromkeys(part)) for part in both), ordered)

    @property
    def key(self) -> tuple[tuple[str, ...], ...]:
        """Triggers with equal keys match the same rows."""
        return self.parts if self.ordered else tuple(tuple(sorted(part)) for part in self.parts)

    def rows(self, texts: Texts) -> np.ndarray:
        parts = list(zip(texts.indexes, self.parts, strict=False))
        rows = reduce(intersection, sorted((index.rows(phrase) for index, part in parts for phrase in part), key=len))
        for index, part in parts:
            if self.ordered and len(part) > 1:
                rows = index.in_order(part, rows)
        return rows

    def describe(self, pairs: bool) -> str:
        parts = zip(self.parts, PLACES, strict=True)
        return " and ".join(" + ".join(f"“{word}”" for word in part) + place * pairs for part, place in parts if part)

    def to_json(self) -> dict[str, Any]:
        return {"trigger": list(map(list, self.parts)), **({"ordered": True} if self.ordered else {})}

    def phrases(self, segment: int) -> Sequence[str]:
        return self.parts[segment]


@dataclass(frozen=True)
class Feature(Cue):
    """The rows whose overlap or length lies from `low` to `high`, both included."""

    name: str
    description: str
    measure: str
    low: float = 0
    high: float | None = None

    def rows(self, texts: Texts) -> np.ndarray:
        values = texts.measures[self.measure]
        return np.flatnonzero((values >= self.low) & (values <= (math.inf if self.high is None else self.high)))

    def describe(self, pairs: bool) -> str:
        return self.description

    def to_json(self) -> dict[str, Any]:
        return {"feature": self.name, "definition": asdict(self)}


def cue_from_json(entry: Mapping[str, Any]) -> Cue:
    if "trigger" in entry:
        return Trigger.of(entry["trigger"], entry.get("ordered", False))
    return Feature(**entry["definition"])
