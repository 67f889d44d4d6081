"""Rows that share a template or a source, and so count for less than as many independent rows."""

import numpy as np
import pandas as pd

CLUSTER = "pessimix_cluster"  # the column that names them, in a table that has any


def cluster_numbers(names: pd.Series) -> np.ndarray:
    """A row with an empty name is a cluster of its own."""
    numbers = pd.factorize(names.str.strip().replace("", None))[0]
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)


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
