"""Misses against false alarms, as more and more of a fix is applied."""

from dataclasses import dataclass

import numpy as np

from pessimix.evaluation.paired_set import MappedAnswers, PairedSet

STRENGTHS = np.linspace(0, 1, 5)
LARGEST_LOG_ODDS = 30.0


@dataclass(frozen=True)
class TradeOff:
    """Shares of rows, at one strength."""

    strength: float
    misses: float
    false_alarms: float
    control: float  # BEFORE's false alarms, with its threshold moved to miss as many
    false_alarms_with_cue: float | None  # None where no such row holds a cue
    misses_with_cue: float | None


def trade_offs(paired: PairedSet, positive: int, holds_a_cue: np.ndarray, strength: float) -> list[TradeOff]:
    """AFTER has that `strength`. Between the models, scores are blended, which is exact for a subtraction."""
    if paired.before.odds is None or paired.after.odds is None or strength <= 0 or not paired.both_answer.all():
        return []
    before, after = (_margins(side, positive) for side in (paired.before, paired.after))
    is_positive = paired.gold == positive
    lowest_hits = np.append(np.inf, np.sort(before[is_positive])[::-1])

    def share(of: np.ndarray, among: np.ndarray) -> float | None:
        return float(of[among].mean()) if among.any() else None

    def at(wanted: float) -> TradeOff:
        flagged = before + wanted / strength * (after - before) > 0
        moved = before >= lowest_hits[flagged[is_positive].sum()]
        rates = (~flagged[is_positive]).mean(), flagged[~is_positive].mean(), moved[~is_positive].mean()
        with_cue = share(flagged, holds_a_cue & ~is_positive), share(~flagged, holds_a_cue & is_positive)
        return TradeOff(wanted, float(rates[0]), float(rates[1]), float(rates[2]), *with_cue)

    return [at(wanted) for wanted in sorted({*STRENGTHS.tolist(), strength})]


def _margins(side: MappedAnswers, positive: int) -> np.ndarray:
    """Log odds above the model's own threshold, which shows in its answers."""
    odds, flagged = (
        np.asarray(side.odds)[:, positive].clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS),
        side.chosen == positive,
    )
    if ((odds > 0) == flagged).all():
        return odds
    return odds - (odds[flagged].min(initial=odds.max() + 1) + odds[~flagged].max(initial=odds.min() - 1)) / 2
