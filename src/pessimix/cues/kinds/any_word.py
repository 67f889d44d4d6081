"""`words`: any of a list of words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.edits import Addition
from pessimix.cues.entry import TEXT_COLUMNS, Entry, inside
from pessimix.cues.texts import PLACES, Texts

WORDS_SHOWN = 3


@dataclass(frozen=True)
class AnyWord(Cue):
    """Any of these words or phrases: in one segment, or with None in either."""

    KEYS = ("words", "in")

    words: tuple[str, ...]
    segment: int | None = None

    @classmethod
    def of(cls, phrases: Iterable[str], segment: int | None = None) -> Self:
        """Without the repeats that differ only in letter case or spacing."""
        distinct: dict[str, str] = {}
        for phrase in phrases:
            distinct.setdefault(" ".join(phrase.casefold().split()), phrase)
        return cls(tuple(distinct.values()), segment)

    def rows(self, texts: Texts) -> np.ndarray:
        found = [index.rows(phrase) for number, index in enumerate(texts.indexes) for phrase in self.phrases(number)]
        return np.unique(np.concatenate(found))

    def members(self) -> list[Cue]:
        return [AnyWord((word,), self.segment) for word in self.words] if len(self.words) > 1 else []

    def phrases(self, segment: int) -> Sequence[str]:
        return self.words if self.segment in (None, segment) else ()

    def additions(self, segments: int) -> list[Addition]:
        return [[(segment, phrase)] for segment in range(segments) for phrase in self.phrases(segment)]

    def describe(self, pairs: bool) -> str:
        shown = [f"“{word}”" for word in self.words]
        if len(shown) > WORDS_SHOWN + 1:
            shown[WORDS_SHOWN:] = [f"one of {len(shown) - WORDS_SHOWN} other words"]
        listed = " or ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
        return listed + (f" in {PLACES[self.segment]}" if pairs and self.segment is not None else "")

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        return {"words": list(self.words), **inside(self.segment, columns)}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls.of(entry.phrases("words"), entry.segment())

    def headline(self) -> dict[str, Any]:
        return {"any_of": list(self.words)}
