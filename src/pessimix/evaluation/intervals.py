"""The interval of one method's gain over another, allowing for both the seeds and the rows."""

import math

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


def paired_gain(
    right: np.ndarray,
    baseline_right: np.ndarray,
    gold: np.ndarray,
    clusters: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> dict[str, dict[str, float]]:
    """In accuracy and in balanced accuracy. The first two are (seeds, rows). `clusters` numbers the templates."""
    differences, weights = right.astype(float) - baseline_right, np.ones(len(gold)) if weights is None else weights
    units = np.arange(len(gold)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    classes = np.unique(gold, return_inverse=True)[1]
    return {
        "accuracy": _gain(differences, weights, np.zeros(len(gold), int), units),
        "balanced_accuracy": _gain(differences, weights, classes, units),
    }


def _gain(differences: np.ndarray, weights: np.ndarray, strata: np.ndarray, units: np.ndarray) -> dict[str, float]:
    """Each stratum counts equally. The seeds' and the rows' t intervals add in quadrature (Banerjee, 1961).

    Pooling their degrees of freedom would be narrower, but three seeds too often agree by chance.
    """
    seeds, within = len(differences), weights / np.bincount(strata, weights)[strata]
    shares = within / (strata.max() + 1)
    by_seed = differences @ shares
    # (seeds, units): how far each unit moves that seed's gain
    totals = np.array(
        [np.bincount(units, shares * (row - np.bincount(strata, within * row)[strata])) for row in differences]
    )
    freedom = max(1.0, 1 / float(np.square(np.bincount(units, shares)).sum()) - 1)
    row_variance, seed_part = float(np.square(totals.mean(0)).sum()), 0.0
    if seeds > 1:
        seed_part = _t(seeds - 1) * float(by_seed.std(ddof=1)) / math.sqrt(seeds)
        # What differs from seed to seed on one row is in the seeds' spread already.
        row_variance = max(0.0, row_variance - float(totals.var(0, ddof=1).sum()) / seeds)
    # As if one more row had been gained and one lost, so that agreeing on a few rows is no certainty.
    row_variance = row_variance * (freedom + 1) / freedom + 2 * float(shares @ shares) ** 2
    mean, half = float(by_seed.mean()), math.hypot(seed_part, _t(freedom) * math.sqrt(row_variance))
    return {"mean": mean, "low": max(-1.0, mean - half), "high": min(1.0, mean + half)}


def _t(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + LEVEL) / 2))
