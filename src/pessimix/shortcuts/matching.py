"""Finding the rows that hold a trigger, with a positional inverted index.

A trigger has a list of words for each segment. One of them may be several `words` that a tokenizer keeps
together, such as "東京" or "...", and then matches where those stand side by side.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain

import numpy as np

from pessimix.text.words import words

Trigger = Sequence[Sequence[str]]


def trigger_key(trigger: Trigger, ordered: bool = False) -> tuple[tuple[str, ...], ...]:
    """Triggers with equal keys match the same rows."""
    return tuple(tuple(part if ordered else sorted(set(part))) for part in trigger)


def match(
    triggers: Sequence[Trigger], segments: Sequence[Sequence[str]], ordered: bool = False
) -> Iterator[np.ndarray]:
    """For each trigger, the sorted numbers of the rows that hold it. `ordered` allows gaps, but no swaps."""
    indexes = [
        _Index(texts, {word for trigger in triggers for word in trigger[number]})
        for number, texts in enumerate(segments)
    ]
    for trigger in triggers:
        parts = list(zip(indexes, trigger, strict=False))
        rows = reduce(_both, sorted((index.rows[word] for index, part in parts for word in part), key=len))
        for index, part in parts:
            if ordered and len(part) > 1:
                rows = index.in_order(part, rows)
        yield rows


class _Index:
    """Where the wanted words stand in one segment's texts, laid end to end with a gap after each."""

    def __init__(self, texts: Sequence[str], wanted: set[str]) -> None:
        self.parts = {word: words(word) for word in wanted}
        numbers = {part: number for number, part in enumerate(set(chain(*self.parts.values())), 1)}
        gap = len(numbers) + 1
        chunks = _Chunks(numbers)
        chunks[" "] = (gap,)  # which no text splits into
        pieces = chain.from_iterable([*text.split(), " "] for text in (texts if wanted else ()))
        stream = np.fromiter(chain.from_iterable(map(chunks.__getitem__, pieces)), np.min_scalar_type(gap))
        kept = np.flatnonzero(stream)
        counts = np.bincount(stream[kept], minlength=gap + 1)
        places = np.split(kept[np.argsort(stream[kept], kind="stable")], np.cumsum(counts))
        self.gaps = places[gap]
        self.starts = {
            word: reduce(_both, (places[numbers[part]] - offset for offset, part in enumerate(parts)))
            for word, parts in self.parts.items()
        }
        self.rows = {word: np.unique(self.gaps.searchsorted(starts)) for word, starts in self.starts.items()}

    def in_order(self, part: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """The rows in which taking the earliest place for each word in turn stays inside the row."""
        cursor = np.where(rows > 0, self.gaps[rows - 1], 0)
        for word in part:
            starts = np.append(self.starts[word], self.gaps[-1:] + 1)  # past the last row
            cursor = starts[starts.searchsorted(cursor).clip(max=len(starts) - 1)] + len(self.parts[word])
        return rows[cursor <= self.gaps[rows]]


class _Chunks(dict[str, tuple[int, ...]]):
    """The numbers of the words between two spaces, 0 for the unwanted. Most chunks recur, so each is cut once."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers = numbers

    def __missing__(self, chunk: str) -> tuple[int, ...]:
        self[chunk] = found = tuple(self.numbers.get(word, 0) for word in words(chunk))
        return found


def _both(few: np.ndarray, many: np.ndarray) -> np.ndarray:
    """The intersection of two sorted arrays, in time that grows with the first."""
    return few[many[many.searchsorted(few).clip(max=len(many) - 1)] == few] if len(many) else many
