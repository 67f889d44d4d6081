"""The audit's tests. P-values are one-sided, and intervals two-sided at 95%.

Reliance on counter-examples has the exact Cochran-Mantel-Haenszel test, with a stratum for each file and gold label,
and Newcombe's interval. A link is a log odds ratio with 0.5 added to each cell, and has Wald tests. Counts may be
weights, since a text and its repeats count once between them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from pessimix.shortcuts.candidates import Effects
from pessimix.shortcuts.findings import Probe, Reliance, Spuriousness

Z = float(special.ndtri(0.975))

# Weakening that all cues share is allowed for down to this. Any more, and the OOD set would excuse everything.
LEAST_GENERAL_RETENTION = 0.5
CLEAR_Z = 4
MIN_CUES_TO_COMPARE = 3


def reliance_test(holders: np.ndarray, others: np.ndarray, worth: np.ndarray | None = None) -> Reliance:
    """Is the label predicted more often on counter-examples than on like rows without the cue?

    Both arrays are (strata, 2): the rows predicted as the label, and all rows. A stratum is one gold label of one set.
    `worth` is (2, strata): how many independent rows a holder, and another row, counts for.
    The p-value is the exact Cochran-Mantel-Haenszel one, so it holds for small counts too.
    """
    worth = np.ones((2, len(holders))) if worth is None else worth
    (hits, rows), (other_hits, other_rows) = holders.T, others.T
    weights = rows / rows.sum()
    rate, expected = float(hits.sum() / rows.sum()), float(weights @ (other_hits / other_rows))
    # Newcombe's interval. A weighted rate is as precise as a plain one from this many rows.
    low, high = wilson(rate, 1 / (weights**2 / (rows * worth[0])).sum())
    expected_low, expected_high = wilson(expected, 1 / (weights**2 / (other_rows * worth[1])).sum())
    pull = rate - expected
    interval = [
        pull - math.hypot(rate - low, expected_high - expected),
        pull + math.hypot(high - rate, expected - expected_low),
    ]
    counts = np.array([holders, others])
    counts = np.round(counts * (np.round(counts[..., 1] * worth) / counts[..., 1])[..., None]).astype(int)
    return Reliance(int(rows.sum()), rate, expected, pull, interval, _exact_p_value(*counts))


def _exact_p_value(holders: np.ndarray, others: np.ndarray) -> float:
    null, fewest = np.ones(1), 0
    for drawn, hits, total in zip(holders[:, 1], *(holders + others).T, strict=True):
        # The hypergeometric distribution, up to a factor. SciPy's spends longer checking its arguments.
        counts = np.arange(max(0, drawn + hits - total), min(drawn, hits) + 1)
        cells = np.array([counts, hits - counts, drawn - counts, total - hits - drawn + counts])
        logs = -special.gammaln(cells + 1).sum(0)
        chances = np.exp(logs - logs.max())
        possible = np.flatnonzero(chances)
        null, fewest = np.convolve(null, chances[possible] / chances.sum()), fewest + counts[possible[0]]
    return min(1.0, float(null[max(0, holders[:, 0].sum() - fewest) :].sum()))


@dataclass(frozen=True)
class Link:
    """The log odds ratio of a cue and a gold label, in distribution and outside it."""

    inside: float
    outside: float
    variances: tuple[float, float, float]  # of each, and their covariance

    @classmethod
    def of(cls, iid: np.ndarray, ood: np.ndarray, borrow_others: bool = False) -> "Link":
        """Each table is (with the cue, without) by (the label, another).

        `borrow_others` takes the rows without the cue from `iid`, for a set such as HANS that has none.
        """
        cells = np.array([iid, [ood[0], iid[1]] if borrow_others else ood]) + 0.5  # Haldane's correction
        inside, outside = np.log(cells[:, 0, 0] * cells[:, 1, 1] / (cells[:, 0, 1] * cells[:, 1, 0])).tolist()
        first, second = (1 / cells).sum((1, 2)).tolist()
        return cls(inside, outside, (first, second, float((1 / cells[0, 1]).sum()) if borrow_others else 0.0))

    def error(self, share: float) -> float:
        """The standard error of `share` × inside − outside."""
        first, second, both = self.variances
        return math.sqrt(share**2 * first + second - 2 * share * both)

    @property
    def inside_z(self) -> float:
        return self.inside / math.sqrt(self.variances[0])

    def z_below(self, share: float) -> float:
        return (share * self.inside - self.outside) / self.error(share)


def spuriousness_test(link: Link, bar: float) -> Spuriousness:
    """Does the cue go with the gold label in distribution, and keep less than the share `bar` of that outside it?

    An odds ratio is not moved by a change in the labels' shares. Noisier labels shrink its logarithm by a modest
    share however large it is, so the margin is a share too.
    """
    gap = link.inside - link.outside
    return Spuriousness(
        iid_odds_ratio=math.exp(link.inside),
        ood_odds_ratio=math.exp(link.outside),
        weakening=math.exp(gap),
        interval=[math.exp(min(700, gap + side * Z * link.error(1))) for side in (-1, 1)],
        borrowed_controls=link.variances[2] > 0,
        p_value=float(special.ndtr(-min(link.z_below(bar), link.inside_z))),  # both claims must hold
    )


def general_retention(links: Sequence[Link], max_retention: float) -> float:
    """The share of its link that a typical strong cue keeps out of distribution.

    Cues that would be shortcuts under any allowance are left out, so that many shortcuts do not excuse each other.
    """
    strong = [link for link in links if link.inside_z >= CLEAR_Z]
    kept = [link.outside / link.inside for link in strong if link.z_below(max_retention * LEAST_GENERAL_RETENTION) < Z]
    return float(np.clip(np.median(kept), LEAST_GENERAL_RETENTION, 1)) if len(kept) >= MIN_CUES_TO_COMPARE else 1.0


def probe_test(effects: Effects, label: int, margin: float) -> Probe:
    """Does the cue add more than `margin` to the label's probability, against the unedited row and the controls?

    Any word moves a model a little, and does so every time, so with no margin all would pass.
    """
    change, effect, degrees = effects.change[label], effects.effect[label], effects.rows - 1
    t, half = effects.clearness(margin)[label], float(special.stdtrit(degrees, 0.975)) * effects.effect_error[label]
    return Probe(effects.rows, change, effect, [effect - half, effect + half], float(special.stdtr(degrees, -t)))


def movement(effects: Effects, label: int) -> tuple[float, float]:
    """How far an edit moves the label's probability, and the lower end of that.

    Its two comparisons are averaged, since any edit changes a row, and a model can lean on the control words too.
    """
    size = (effects.change[label] + effects.effect[label]) / 2
    return size, size - Z * (effects.change_error[label] + effects.effect_error[label]) / 2


def wilson(rate: float, rows: float) -> tuple[float, float]:
    """SciPy's takes whole counts only."""
    centre = rate + Z**2 / (2 * rows)
    half = Z * math.sqrt(max(0, rate * (1 - rate)) / rows + (Z / (2 * rows)) ** 2)
    return float((centre - half) / (1 + Z**2 / rows)), float((centre + half) / (1 + Z**2 / rows))
