"""The rows that a scan reads: each text once, some to find suspects in and the rest to test them on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pessimix.cues.texts import PLACES, Texts
from pessimix.data.repeats import repeat_numbers

MOST_ROWS, MOST_CHARACTERS = 50_000, 10_000_000
FINDING = np.array([True, False, True, False, True])  # each class's rows are dealt in this pattern
LEAST_KEPT = 0.2  # of the pairs, by counting one of their texts once

Meaning = Callable[[Sequence[str]], np.ndarray]  # a vector of length 1 for each word


@dataclass(frozen=True)
class Sample:
    texts: Texts
    gold: np.ndarray
    labels: Sequence[str]
    text_columns: Sequence[str]
    finding: np.ndarray  # True for the rows that suspects are found in
    meaning: Meaning | None = None
    seed: int = 0

    @classmethod
    def of(
        cls,
        texts: Texts,
        gold: np.ndarray,
        labels: Sequence[str],
        text_columns: Sequence[str],
        meaning: Meaning | None = None,
        seed: int = 0,
    ) -> Self:
        rows = sampled_rows(texts, gold, seed)
        return cls(texts.take(rows), gold[rows], labels, text_columns, dealt(gold[rows]), meaning, seed)

    @cached_property
    def is_label(self) -> np.ndarray:
        """(rows, labels)."""
        return np.eye(len(self.labels), dtype=np.float32)[self.gold]

    @property
    def strata(self) -> np.ndarray:
        """(rows, strata): which rows are alike in their labels. Each row is in one."""
        return self.is_label

    @property
    def labels_a_row(self) -> int:
        return 1

    @property
    def segments(self) -> range:
        return range(len(self.texts.segments))

    def inside(self, segment: int) -> str:
        """Words that say which text of a pair is meant, and nothing for a single text."""
        names = self.text_columns if len(self.text_columns) == 2 else PLACES
        return f" in {names[segment]}" * (len(self.segments) == 2)

    def counts(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(values, labels): how many of these rows have each."""
        return cross_counts(values[rows], self.gold[rows], int(values.max()) + 1, len(self.labels))

    def within_labels(self, matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """These rows of a matrix or vector, each less the mean of those with its label."""
        is_label = self.strata[rows]
        return matrix[rows] - is_label @ ((is_label / is_label.sum(0).clip(min=1)).T @ matrix[rows])


def sampled_rows(texts: Texts, gold: np.ndarray, seed: int) -> np.ndarray:
    """Of a large table it takes as many rows from each class as it can, so that a rare class stays whole."""
    rows = np.random.default_rng(seed).permutation(len(texts))
    rows = rows[np.argsort(_places_in_class(gold[rows]), kind="stable")][:MOST_ROWS]
    sizes = np.array([sum(len(segment[row]) for segment in texts.segments) for row in rows])
    rows = rows[sizes.cumsum() - sizes < MOST_CHARACTERS]
    # Shuffled again, or the rarer label would win wherever a repeated text has two.
    rows = np.random.default_rng(seed).permutation(rows)
    return rows[_each_text_once([[segment[row] for row in rows] for segment in texts.segments])]


def dealt(gold: np.ndarray) -> np.ndarray:
    """Which of some shuffled rows are for finding."""
    return FINDING[_places_in_class(gold) % len(FINDING)]


def cross_counts(values: np.ndarray, gold: np.ndarray, size: int, classes: int) -> np.ndarray:
    return np.bincount(values.astype(int) * classes + gold, minlength=size * classes).reshape(size, classes)


def _places_in_class(gold: np.ndarray) -> np.ndarray:
    return pd.Series(gold).groupby(gold).cumcount().to_numpy()


def _each_text_once(segments: list[list[str]]) -> np.ndarray:
    """A claim that stands in five pairs is one piece of evidence, unless the table has only a few such texts."""
    numbers = pd.DataFrame({place: repeat_numbers([texts]) for place, texts in enumerate(segments)}).drop_duplicates()
    pairs = len(numbers)
    for place in numbers.nunique().sort_values(ascending=False, kind="stable").index:
        if len(kept := numbers.drop_duplicates(place)) >= LEAST_KEPT * pairs:
            numbers = kept
    return numbers.index.to_numpy()
