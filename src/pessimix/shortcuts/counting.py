"""How much each row counts in a test: a text and its repeats once between them, and a cluster's rows for less."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pessimix.data.clusters import likeness


@dataclass(frozen=True)
class Counting:
    """Each array has an entry for each row."""

    repeats: np.ndarray  # a number that a text shares with its repeats
    clusters: np.ndarray  # one that it also shares with the rest of its template or source
    files: np.ndarray  # how many of the audit's files have the text

    @cached_property
    def weights(self) -> np.ndarray:
        return 1 / np.bincount(self.repeats)[self.repeats]

    @cached_property
    def is_independent(self) -> bool:
        return pd.Index(self.clusters).is_unique and self.files.max() == 1

    def distinct(self, rows: np.ndarray) -> int:
        return len(rows) if self.is_independent else len(pd.unique(self.repeats[rows]))

    def likeness(self, rows: np.ndarray, values: np.ndarray) -> float:
        """Of the values of different texts in one cluster."""
        firsts = rows[~pd.Index(self.repeats[rows]).duplicated()]
        return likeness(values[firsts], self.clusters[firsts])

    def worth(self, rows: np.ndarray, likeness: float, pooled: bool) -> float:
        """How many independent rows a unit of weight counts for in a mean over these, by Kish's design effect.

        Where the files are `pooled`, a text that both have counts half in each.
        """
        if self.is_independent or not len(rows):
            return 1.0
        weights = self.weights[rows]
        of_text, of_cluster = (
            np.bincount(units, weights)[units]
            for units in (pd.factorize(numbers[rows])[0] for numbers in (self.repeats, self.clusters))
        )
        overlap = of_text * (self.files[rows] if pooled else 1) + likeness * (of_cluster - of_text)
        return float(weights.sum() / (weights @ overlap))
