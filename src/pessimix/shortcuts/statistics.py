"""The audit's two tests, on counts. P-values are one-sided, and intervals two-sided at 95%."""

import math

import numpy as np
from scipy import special, stats

from pessimix.shortcuts.findings import Reliance, Spuriousness

Z = float(special.ndtri(0.975))


def reliance_test(holders: np.ndarray, others: np.ndarray) -> Reliance:
    """Is the label predicted more often on counter-examples than on like rows without the trigger?

    Both arrays are (strata, 2): the rows predicted as the label, and all rows. A stratum is one gold label of
    one corpus. The p-value is the exact Cochran-Mantel-Haenszel one, so it holds for small counts too.
    """
    (hits, rows), (other_hits, other_rows) = holders.T, others.T
    null, fewest = np.ones(1), 0
    for drawn, total_hits, total in zip(rows, hits + other_hits, rows + other_rows, strict=True):
        chances = np.exp(stats.hypergeom.logpmf(np.arange(min(drawn, total_hits) + 1), total, total_hits, drawn))
        possible = np.flatnonzero(chances)
        null, fewest = np.convolve(null, chances[possible]), fewest + possible[0]
    weights = rows / rows.sum()
    rate, expected = float(hits.sum() / rows.sum()), float(weights @ (other_hits / other_rows))
    # Newcombe's interval. The weighted control rate is as precise as a plain one from this many rows.
    low, high = wilson(rate, rows.sum())
    expected_low, expected_high = wilson(expected, 1 / (weights**2 / other_rows).sum())
    pull = rate - expected
    interval = [
        pull - math.hypot(rate - low, expected_high - expected),
        pull + math.hypot(high - rate, expected - expected_low),
    ]
    p_value = min(1.0, float(null[max(0, hits.sum() - fewest) :].sum()))
    return Reliance(int(rows.sum()), rate, expected, pull, interval, p_value)


def spuriousness_test(iid: np.ndarray, ood: np.ndarray, borrow_others: bool = False) -> Spuriousness:
    """Does the trigger go with the gold label in distribution, and less so outside it?

    Each table is (with the trigger, without) by (the label, another). `borrow_others` takes the rows without
    the trigger from `iid`, for a set such as HANS that has none. They then cancel out of the comparison.
    """
    cells = np.array([iid, [ood[0], iid[1]] if borrow_others else ood]) + 0.5  # Haldane's correction
    inside, outside = np.log(cells[:, 0, 0] * cells[:, 1, 1] / (cells[:, 0, 1] * cells[:, 1, 0]))
    error = math.sqrt((1 / (cells[:, 0] if borrow_others else cells)).sum())
    # Both claims must hold, so the weaker one gives the p-value.
    z = min((inside - outside) / error, inside / math.sqrt((1 / cells[0]).sum()))
    interval = [math.exp(inside - outside + side * Z * error) for side in (-1, 1)]
    iid_odds, ood_odds = math.exp(inside), math.exp(outside)
    return Spuriousness(iid_odds, ood_odds, iid_odds / ood_odds, interval, borrow_others, float(special.ndtr(-z)))


def wilson(rate: float, rows: float) -> tuple[float, float]:
    """SciPy's takes whole counts only."""
    centre = rate + Z**2 / (2 * rows)
    half = Z * math.sqrt(max(0, rate * (1 - rate)) / rows + (Z / (2 * rows)) ** 2)
    return (centre - half) / (1 + Z**2 / rows), (centre + half) / (1 + Z**2 / rows)


def mean_interval(values: np.ndarray) -> list[float]:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return [float(values.mean() - half), float(values.mean() + half)]
