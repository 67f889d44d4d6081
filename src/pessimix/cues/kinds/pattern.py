"""`pattern`: a regular expression, for links, bylines, headers and signatures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import LONGEST_NAME, Cue
from pessimix.cues.edits import Addition
from pessimix.cues.entry import TEXT_COLUMNS, Entry, inside
from pessimix.cues.search import search_for
from pessimix.cues.texts import PLACES, Texts
from pessimix.cues.words import Span, word_spans, words
from pessimix.names import shorten

ROWS_SAMPLED = 50


@dataclass(frozen=True)
class Pattern(Cue):
    """The rows with a match that is not empty: in one segment, or with None in either."""

    KEYS = ("pattern", "in")

    pattern: str
    segment: int | None = None
    matches: tuple[tuple[int, str], ...] = field(default=(), compare=False, repr=False)  # hers, so never saved

    def rows(self, texts: Texts) -> np.ndarray:
        search = search_for(self.pattern)
        parts = [part for number, part in enumerate(texts.segments) if self.segment in (None, number)]
        held = (any(search.spans(text, first_only=True) for text in row) for row in zip(*parts, strict=True))
        return texts.remembered(self, lambda: np.flatnonzero(list(held)))

    def fitted_to(self, texts: Texts) -> Cue:
        """With some real matches to insert, unless most are parts of words or white space, which cannot be moved."""
        rows = self.rows(texts)
        found = [
            (segment, text[slice(*spans[0])].strip() if _can_be_moved(text, spans[0]) else "")
            for row in rows[:: 1 + len(rows) // ROWS_SAMPLED]
            for segment, part in enumerate(texts.segments)
            if (spans := self.spans(text := part[row], segment))
        ]
        movable = [match for match in found if match[1]]
        return replace(self, matches=tuple(dict.fromkeys(movable))) if 2 * len(movable) > len(found) else self

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(word for _, match in self.matches for word in words(match))

    @property
    def can_edit(self) -> bool:
        return bool(self.matches)

    def spans(self, text: str, segment: int) -> list[Span]:
        return search_for(self.pattern).spans(text) if self.segment in (None, segment) else []

    def additions(self, segments: int) -> list[Addition]:
        return [[match] for match in self.matches]

    def describe(self, pairs: bool) -> str:
        place = f" in {PLACES[self.segment]}" if pairs and self.segment is not None else ""
        return f"a match of “{self.short_name()}”{place}"

    def short_name(self) -> str:
        return shorten(self.pattern, LONGEST_NAME - 1)

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        return {"pattern": self.pattern, **inside(self.segment, columns)}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        if not isinstance(pattern := entry.fields["pattern"], str):
            raise ValueError("pattern: expected one regular expression. Put single quotes round it, as in '[A-Z]+'")
        if "\b" in pattern:
            raise ValueError(r"pattern: in double quotes \b is a backspace. Use single quotes, or r'…' in Python")
        search_for(pattern)
        return cls(pattern, entry.segment())


def _can_be_moved(text: str, span: Span) -> bool:
    cuts_a_word = any(start < end_of_match < end for start, end in word_spans(text) for end_of_match in span)
    return bool(words(text[slice(*span)])) and not cuts_a_word
