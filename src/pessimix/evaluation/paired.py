"""Intervals and exact tests for two models' answers on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

Z = float(special.ndtri(0.975))
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Change:
    """The share of some rows for which something holds, under each model."""

    rows: int
    before: float
    after: float
    change: float
    interval: list[float]  # of the change, at 95%
    gained: int  # rows for which it holds only after
    lost: int
    p_fall: float  # one-sided, and not corrected for the number of slices
    p_rise: float


def paired_change(before: np.ndarray, after: np.ndarray, worth: float = 1.0) -> Change:
    """Both arrays are of booleans. `worth` is how many independent rows a row counts for.

    The interval is Bonett and Price's, which keeps its width when few rows or none have changed.
    The p-values are those of the exact McNemar test.
    """
    rows, gained, lost = len(before), int((after & ~before).sum()), int((before & ~after).sum())
    size = rows * worth + 2
    up, down = (gained * worth + 1) / size, (lost * worth + 1) / size
    half = Z * math.sqrt((up + down - (up - down) ** 2) / size)
    interval = [max(-1.0, up - down - half), min(1.0, up - down + half)]
    p_values = _sign_test(lost * worth, gained * worth), _sign_test(gained * worth, lost * worth)
    shares = float(before.mean()), float(after.mean())
    return Change(rows, *shares, (gained - lost) / rows, interval, gained, lost, *p_values)


def _sign_test(heads: float, tails: float) -> float:
    """The chance of at least that many heads from a fair coin. The beta function takes fractions of a toss too."""
    return float(special.betainc(heads, tails + 1, 0.5)) if heads else 1.0


def p_lower_share(share: float, rows: float, other_share: float, other_rows: float) -> float:
    """Fisher's exact test that the first share is lower than that of some other rows."""
    from scipy.stats import hypergeom

    rows, other_rows = max(1, round(rows)), max(1, round(other_rows))
    hits, other_hits = round(share * rows), round(other_share * other_rows)
    return float(hypergeom.cdf(hits, rows + other_rows, hits + other_hits, rows))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false alarm is at most the level, however the tests depend on each other."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()
