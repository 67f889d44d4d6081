"""Finding the rows that hold a word or a phrase, with a positional inverted index.

A phrase is any run of `words`, such as "not good", or "東京" and "..." where a tokenizer keeps those together.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import chain

import numpy as np

from pessimix.cues.words import spellings, words

GAP = " "  # which no text splits into


class WordIndex:
    """Where each word stands in some texts, laid end to end with a gap after each."""

    def __init__(self, texts: Sequence[str]) -> None:
        chunks = _Chunks()
        pieces = chain.from_iterable([*text.split(), GAP] for text in texts)
        self._stream = np.fromiter(chain.from_iterable(map(chunks.__getitem__, pieces)), np.int32)
        self._numbers = chunks.numbers
        self._places = np.argsort(self._stream, kind="stable")
        self._bounds = np.append(0, np.bincount(self._stream, minlength=1).cumsum())
        self._gaps = self._places_of(GAP)
        self._rows: dict[str, np.ndarray] = {}

    def rows(self, phrase: str) -> np.ndarray:
        """The sorted numbers of the rows that hold it."""
        if phrase not in self._rows:
            self._rows[phrase] = np.unique(self._gaps.searchsorted(self._starts(phrase)))
        return self._rows[phrase]

    @cached_property
    def word_counts(self) -> dict[str, int]:
        """How many rows hold each word."""
        numbers, counts = self._rows_holding(self._stream)
        names = list(self._numbers)
        return {names[number]: count for number, count in zip(numbers, counts, strict=True) if number}

    @cached_property
    def vocabulary(self) -> list[str]:
        return sorted(self._numbers)

    def common_pairs(self, min_rows: int) -> list[tuple[str, str]]:
        """The words that stand side by side in at least that many rows."""
        names, stream = list(self._numbers), self._stream.astype(np.int64)
        codes, counts = self._rows_holding(stream[:-1] * len(names) + stream[1:])
        pairs = (divmod(code, len(names)) for code, count in zip(codes, counts, strict=True) if count >= min_rows)
        return [(names[first], names[second]) for first, second in pairs if first and second]

    def _rows_holding(self, codes: np.ndarray) -> tuple[list[int], list[int]]:
        """The distinct values of an array that runs along the stream, and in how many rows each occurs."""
        order = np.argsort(codes, kind="stable")
        codes, rows = codes[order], self._gaps.searchsorted(order)
        is_first = (np.diff(codes, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0)
        values, counts = np.unique(codes[is_first], return_counts=True)
        return values.tolist(), counts.tolist()

    def in_order(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """Those of the rows in which taking the earliest place for each phrase in turn stays inside the row."""
        cursor = np.where(rows > 0, self._gaps[rows - 1], 0)
        for phrase in phrases:
            starts = np.append(self._starts(phrase), self._gaps[-1:] + 1)  # past the last row
            cursor = starts[starts.searchsorted(cursor).clip(max=len(starts) - 1)] + len(words(phrase))
        return rows[cursor <= self._gaps[rows]]

    def _starts(self, phrase: str) -> np.ndarray:
        return reduce(np.union1d, map(self._starts_of_run, spellings(phrase)))

    def _starts_of_run(self, run: Sequence[str]) -> np.ndarray:
        """In time that grows with its rarest word, so that "the cat" does not cost all of "the"."""
        rarest = min(range(len(run)), key=lambda offset: len(self._places_of(run[offset])))
        starts = self._places_of(run[rarest]) - rarest
        for offset, word in enumerate(run):
            # A run that wraps round the stream crosses its last gap, and so never matches.
            starts = starts[self._stream.take(starts + offset, mode="wrap") == self._numbers.get(word, -1)]
        return starts

    def _places_of(self, word: str) -> np.ndarray:
        number = self._numbers.get(word)
        return self._places[:0] if number is None else self._places[self._bounds[number] : self._bounds[number + 1]]


class _Chunks(dict[str, tuple[int, ...]]):
    """The numbers of the words between two spaces. Most chunks recur, so each is cut into words once."""

    def __init__(self) -> None:
        self.numbers = {GAP: 0}
        self[GAP] = (0,)

    def __missing__(self, chunk: str) -> tuple[int, ...]:
        self[chunk] = found = tuple(self.numbers.setdefault(word, len(self.numbers)) for word in words(chunk))
        return found


def intersection(few: np.ndarray, many: np.ndarray) -> np.ndarray:
    """Of two sorted arrays, in time that grows with the first."""
    return few[many[many.searchsorted(few).clip(max=len(many) - 1)] == few] if len(many) else many
