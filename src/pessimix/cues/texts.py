"""The texts of some rows, with what cues ask of them worked out once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from pessimix.cues.index import WordIndex
from pessimix.cues.words import first_words, words

Row = tuple[str, ...]  # one text, or a pair


class Texts:
    """`segments` has one list of texts or, for pairs, two."""

    def __init__(self, segments: Sequence[Sequence[str]]) -> None:
        self.segments = segments
        self._cut: dict[int, Texts] = {}

    @classmethod
    def from_rows(cls, rows: Iterable[Row]) -> Texts:
        return cls(list(zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.segments[0])

    @cached_property
    def rows(self) -> list[Row]:
        return list(zip(*self.segments, strict=True))

    def take(self, numbers: Iterable[int]) -> Texts:
        numbers = list(numbers)
        return Texts([[texts[number] for number in numbers] for texts in self.segments])

    def cut_to(self, max_words: int | None) -> Texts:
        if max_words is None:
            return self
        if max_words not in self._cut:
            self._cut[max_words] = Texts([[first_words(text, max_words) for text in part] for part in self.segments])
        return self._cut[max_words]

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
