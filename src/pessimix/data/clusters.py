"""Rows that repeat a text or share a template, and so count for less than as many independent rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pessimix.data.repeats import repeat_numbers
from pessimix.errors import PessimixError, argument, warn

CLUSTER = "pessimix_cluster"  # the column that names them, in a table that has any
MIN_CLUSTERS = 10


def clusters_of(segments: Sequence[Sequence[str]], names: pd.Series | None, source: str) -> np.ndarray:
    """A number for each row, from 0, shared by repeats of a text and by rows that have the same one of `names`."""
    return clusters_of_repeats(repeat_numbers(segments), names, source)


def clusters_of_repeats(repeats: np.ndarray, names: pd.Series | None, source: str) -> np.ndarray:
    """A repeat goes where its first row is. Joining their clusters would let one "Thanks" make one cluster of all."""
    numbers = pd.factorize(repeats)[0]
    firsts = np.unique(numbers, return_index=True)[1]
    if names is not None:
        named = pd.factorize(names.str.strip().replace("", None))[0]
        named = np.where(named < 0, len(named) + np.arange(len(named)), named)  # a row with no name stands alone
        if (count := len(np.unique(named))) < min(MIN_CLUSTERS, len(named)):
            raise PessimixError(
                f"{source} has too few clusters to test anything: {count}, where at least {MIN_CLUSTERS} are needed. "
                f"Leave out {argument('cluster')}, or name a column with many values, such as a template or a thread."
            )
        numbers = pd.factorize(named[firsts][numbers])[0]
    if (worth := len(firsts) * worth_of_a_row(numbers[firsts], 1)) < min(MIN_CLUSTERS, len(numbers) / 2):
        warn(
            f"{source}: so many rows repeat a text or share a cluster that its {len(numbers):,} rows may count for as "
            f"few as {worth:.0f}, and a test may find nothing."
        )
    return numbers


def likeness(values: np.ndarray, clusters: np.ndarray) -> float:
    """The intraclass correlation, from 0 to 1, by a one-way analysis of variance."""
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    rows, count = len(values), len(sizes)
    if count < 2 or rows == count:
        return 0.0
    means = np.bincount(clusters, values) / sizes
    between = sizes @ (means - values.mean()) ** 2 / (count - 1)
    within = ((values - means[clusters]) ** 2).sum() / (rows - count)
    typical_size = (rows - sizes @ sizes / rows) / (count - 1)
    total = between + (typical_size - 1) * within
    return float(np.clip((between - within) / total, 0, 1)) if total > 0 else 0.0


def worth_of_a_row(clusters: np.ndarray, correlation: float) -> float:
    """One over Kish's design effect, for a mean over rows from these clusters."""
    sizes = np.unique(clusters, return_counts=True)[1]
    return float(1 / (1 + (sizes @ sizes / len(clusters) - 1) * correlation)) if len(clusters) else 1.0
