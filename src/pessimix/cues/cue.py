"""What every cue offers. Callers use only this, and never ask for a cue's kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from pessimix.cues.edits import Addition, rewrite
from pessimix.cues.entry import TEXT_COLUMNS, Entry
from pessimix.cues.texts import Row, Texts
from pessimix.cues.words import Span, occurrences, words

LONGEST_NAME = 80  # characters


class Cue(ABC):
    """Sorts rows into values, and may be able to edit them. Each kind is a frozen dataclass."""

    KEYS: ClassVar[tuple[str, ...]]  # those that its entry may have. The first says that an entry is of this kind
    can_be_saved: ClassVar[bool] = True

    # Sorting rows

    @abstractmethod
    def rows(self, texts: Texts) -> np.ndarray:
        """The sorted numbers of the rows that hold it, which are those whose value is not 0."""

    def values(self, texts: Texts) -> np.ndarray:
        """Each row's value, as a place in `value_names`."""
        return np.bincount(self.rows(texts), minlength=len(texts))

    @property
    def value_names(self) -> Sequence[str]:
        return "without", "with"

    def members(self) -> list[Cue]:
        """A list's words as cues of their own. Most cues have none."""
        return []

    def with_order(self, ordered: bool) -> Cue:
        """The same cue, with the order of its words counting or not."""
        return self

    @property
    def key(self) -> Hashable:
        """Cues with equal keys sort rows alike."""
        return self

    @property
    def rises_with(self) -> str | None:
        """The one of `Texts.measures` whose high end it takes."""
        return None

    # Its words

    def phrases(self, segment: int) -> Sequence[str]:
        """The words and phrases that it looks for in that text of a row."""
        return ()

    @property
    def has_words(self) -> bool:
        return bool(self.phrases(0) or self.phrases(1))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Every word of its phrases, in either text."""
        return frozenset(word for segment in (0, 1) for phrase in self.phrases(segment) for word in words(phrase))

    # Editing rows

    @property
    def can_edit(self) -> bool:
        """Whether it can be put into a row, and taken out of one."""
        return self.has_words

    def spans(self, text: str, segment: int) -> list[Span]:
        """Where it stands in that text of a row, in order: what is marked, removed or moved."""
        return occurrences(text, self.phrases(segment))

    def removed_from(self, row: Row) -> Row:
        return tuple(rewrite(text, self.spans(text, segment)) for segment, text in enumerate(row))

    def additions(self, segments: int) -> list[Addition]:
        """The ways to make a row of that many texts hold it, for `edits.add`. Any one of them is enough."""
        return []

    # Showing and saving it

    @abstractmethod
    def describe(self, pairs: bool) -> str:
        """Words that can follow "rows with"."""

    def short_name(self) -> str:
        name = " + ".join(dict.fromkeys([*self.phrases(0), *self.phrases(1)]))
        return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"

    @abstractmethod
    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        """As a cues file has it, and JSON files and models too. `columns` are the names of a row's texts."""

    @classmethod
    @abstractmethod
    def from_entry(cls, entry: Entry) -> Self:
        """Raises ValueError, in words for the person who wrote it."""

    def headline(self) -> dict[str, Any]:
        """The key by which a program that reads a result's JSON knows it."""
        return {}

    def to_json(self) -> dict[str, Any]:
        """Its keys in a finding, or in a fix's record. `cue_from_json` reads them."""
        return {**self.headline(), "cue": self.entry()}
