"""A cue says which rows hold it. These are its kinds."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from pessimix.cues.index import intersection
from pessimix.cues.texts import Texts
from pessimix.cues.words import words
from pessimix.errors import PessimixError

WORDS_SHOWN = 3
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

    @property
    def has_words(self) -> bool:
        """And so can be put into a row, or taken out of one."""
        return bool(self.phrases(0) or self.phrases(1))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Every word of its phrases, in either text."""
        return frozenset(word for segment in (0, 1) for phrase in self.phrases(segment) for word in words(phrase))

    def single_words(self) -> list[Cue]:
        """A list's words as cues of their own. Any other cue has none."""
        return []

    def short_name(self) -> str:
        return " + ".join(dict.fromkeys([*self.phrases(0), *self.phrases(1)]))


@dataclass(frozen=True)
class AnyWord(Cue):
    """Any of these words or phrases: in one segment, or with None in either."""

    words: tuple[str, ...]
    segment: int | None = None

    @classmethod
    def of(cls, phrases: Iterable[str], segment: int | None = None) -> AnyWord:
        """Without the repeats that differ only in letter case or spacing."""
        distinct: dict[tuple[str, ...], str] = {}
        for phrase in phrases:
            distinct.setdefault(tuple(words(phrase)), phrase)
        return cls(tuple(distinct.values()), segment)

    def rows(self, texts: Texts) -> np.ndarray:
        found = [index.rows(phrase) for number, index in enumerate(texts.indexes) for phrase in self.phrases(number)]
        return np.unique(np.concatenate(found))

    def describe(self, pairs: bool) -> str:
        shown = [f"“{word}”" for word in self.words]
        if len(shown) > WORDS_SHOWN + 1:
            shown[WORDS_SHOWN:] = [f"one of {len(shown) - WORDS_SHOWN} other words"]
        listed = " or ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
        return listed + (PLACES[self.segment] if pairs and self.segment is not None else "")

    def to_json(self) -> dict[str, Any]:
        return {"any_of": list(self.words), "segment": self.segment}

    def phrases(self, segment: int) -> Sequence[str]:
        return self.words if self.segment in (None, segment) else ()

    def single_words(self) -> list[Cue]:
        return [AnyWord((word,), self.segment) for word in self.words] if len(self.words) > 1 else []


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

    def short_name(self) -> str:
        return self.name


@dataclass(frozen=True)
class FunctionCue(Cue):
    """The rows for which a user's function of the text, or of a pair's two texts, is true."""

    name: str
    function: Callable[..., object] | None = None  # None where it was read back from a file

    def rows(self, texts: Texts) -> np.ndarray:
        if self.function is None:
            raise PessimixError(f'The cue "{self.name}" was a function, which files do not keep. Give it again.')
        return np.flatnonzero([bool(self.function(*row)) for row in texts.rows])

    def describe(self, pairs: bool) -> str:
        return f"the cue “{self.name}”"

    def to_json(self) -> dict[str, Any]:
        return {"function": self.name}

    def short_name(self) -> str:
        return self.name


def cue_from_json(entry: Mapping[str, Any]) -> Cue:
    if "trigger" in entry:
        return Trigger.of(entry["trigger"], entry.get("ordered", False))
    if "any_of" in entry:
        return AnyWord(tuple(entry["any_of"]), entry["segment"])
    return FunctionCue(entry["function"]) if "function" in entry else Feature(**entry["definition"])
