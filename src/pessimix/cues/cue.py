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
WITHOUT_AND_WITH = ("without", "with")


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
        return WITHOUT_AND_WITH

    @property
    def many_valued(self) -> bool:
        """Whether no value means that it is absent. To speak of rows with it and without, take its `sides`."""
        return tuple(self.value_names) != WITHOUT_AND_WITH

    def sides(self) -> list[Cue]:
        """Cues that a row holds or does not, and that together say its value: itself, or one for each value."""
        return [self]

    def side(self, value: str) -> Cue:
        """The rows that have this value. Raises ValueError if it has no such value."""
        raise ValueError("is goes with column")

    def fitted_to(self, texts: Texts) -> Cue:
        """With what it left open settled by these rows. What was settled stays, and new values come after the old."""
        return self

    def obstacle(self, texts: Texts) -> str | None:
        """Why it cannot sort these rows, in words that can follow the table's name."""
        return None

    @property
    def needed_column(self) -> str | None:
        """None if it reads only the text."""
        return None

    @property
    def can_be_subtracted(self) -> bool:
        """Whether a model could work it out as it predicts, with no column and no other model."""
        return self.needed_column is None

    def members(self) -> list[Cue]:
        """A list's words as cues of their own. Most cues have none."""
        return []

    def with_order(self, ordered: bool) -> Cue:
        """The same cue, with the order of its words counting or not."""
        return self

    @property
    def key(self) -> Hashable:
        """Cues with equal keys are the same cue, though they may have been fitted to other rows."""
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

    def for_record(self) -> Cue:
        """Without what a model should not carry about, such as the names of authors."""
        return self

    def to_json(self) -> dict[str, Any]:
        """Its keys in a finding, or in a fix's record. `cue_from_json` reads them."""
        return {**self.headline(), "cue": self.for_record().entry()}
