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


def paired_change(
    before: np.ndarray,
    after: np.ndarray,
    clusters: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    expected_fall: float = 0.0,
) -> Change:
    """Both arrays are of booleans. `p_fall` is for a fall beyond the expected one.

    The interval is Bonett and Price's, which keeps its width when few rows or none have changed. The p-values are
    those of the exact McNemar test. With clusters or weights, both take the counts that would have the same variance.
    """
    weights = np.ones(len(before)) if weights is None else weights
    clusters = np.arange(len(before)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    moves, total = weights * (after.astype(int) - before), float(weights.sum())

    sizes = np.bincount(clusters, weights)
    worth = (np.abs(moves).sum() + 2 * sizes.mean()) / (_variance(moves, clusters) + 2 * np.square(sizes).mean())
    size = total * worth + 2
    up, down = ((float(np.maximum(side, 0).sum()) * worth + 1) / size for side in (moves, -moves))
    half = Z * math.sqrt((up + down - (up - down) ** 2) / size)

    return Change(
        len(before),
        float(weights @ before / total),
        float(weights @ after / total),
        float(moves.sum() / total),
        [float(max(-1.0, up - down - half)), float(min(1.0, up - down + half))],
        int((moves > 0).sum()),
        int((moves < 0).sum()),
        *_p_values(moves, clusters, expected_fall * total),
    )


def _variance(moves: np.ndarray, clusters: np.ndarray) -> float:
    """Of their sum, if each cluster were as likely to have moved the other way."""
    return float(max(np.square(np.bincount(clusters, moves)).sum(), moves @ moves))


def _p_values(moves: np.ndarray, clusters: np.ndarray, expected_loss: float) -> tuple[float, float]:
    if not moves.any():
        return 1.0, 1.0
    # Large clusters are damped, so that one text with a thousand copies cannot drown what happened to the others.
    damped = moves / np.sqrt(np.bincount(clusters, moves != 0).clip(min=1))[clusters]
    tosses = float(np.abs(damped).sum()) ** 2 / _variance(damped, clusters)
    losses = tosses * float(np.maximum(-damped, 0).sum() / np.abs(damped).sum())
    unexpected = max(0.0, losses - tosses * expected_loss / float(np.abs(moves).sum()) / 2)
    return sign_test(unexpected, tosses - unexpected), sign_test(tosses - losses, losses)


def sign_test(heads: float, tails: float) -> float:
    """The chance of at least that many heads from a fair coin. The beta function takes fractions of a toss too."""
    return float(special.betainc(heads, tails + 1, 0.5)) if heads > 0 else 1.0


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
