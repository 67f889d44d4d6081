"""The figures of a comparison that a moved threshold cannot change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pessimix.evaluation.paired import Change, Z
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.subsets import Subset

SAME_RECALL = 0.02


@dataclass(frozen=True)
class Auc:
    before: float
    after: float
    interval: list[float] | None = None  # of the change, at 95%


@dataclass(frozen=True)
class SubsetRanking:
    """None where it lacks the rows. BPSN and BNSP are those of Borkan et al. (2019)."""

    kind: str
    name: str | None
    value: str | None
    false_positives: Change | None  # with AFTER's threshold set to BEFORE's recall
    auc: Auc | None  # its positive rows against its negative rows
    bpsn: Auc | None  # positive rows outside it against its negative rows. Low means false alarms
    bnsp: Auc | None  # its positive rows against negative rows outside it. Low means misses


@dataclass(frozen=True)
class TwoClasses:
    positive: str
    recall: float  # BEFORE's
    matched_recall: float | None  # AFTER's at the moved threshold. None if tied scores keep it from BEFORE's
    subsets: list[SubsetRanking]


def overall_auc(paired: PairedSet) -> Auc | None:
    """The mean of each class against the rest, with DeLong's paired interval, summed within clusters."""
    paired = paired.answered
    if len(present := np.unique(paired.gold)) < 2 or paired.before.odds is None or paired.after.odds is None:
        return None
    areas, influence = np.zeros(2), np.zeros(len(paired.gold))
    for label in present:
        own = paired.gold == label
        for side, odds in enumerate((paired.before.odds, paired.after.odds)):
            scores, sign = odds[:, label], 2 * side - 1
            wins = _beaten(scores[own], np.sort(scores[~own])) / (~own).sum()
            losses = 1 - _beaten(scores[~own], np.sort(scores[own])) / own.sum()
            areas[side] += wins.mean() / len(present)
            influence[own] += sign * (wins - wins.mean()) / len(wins)
            influence[~own] += sign * (losses - wins.mean()) / len(losses)
    totals = np.bincount(paired.clusters, influence)
    (before, after), half = areas.tolist(), Z * float(np.linalg.norm(totals)) / len(present)
    return Auc(before, after, [after - before - half, after - before + half])


def two_classes(paired: PairedSet, subsets: Sequence[Subset], positive: int) -> TwoClasses | None:
    """On the rows that both models answer. None unless both give scores, and those rows have both classes."""
    if paired.answered is not paired:
        kept, places = paired.both_answer, paired.both_answer.cumsum() - 1
        paired, subsets = paired.answered, [replace(each, rows=places[each.rows[kept[each.rows]]]) for each in subsets]
    if paired.before.odds is None or paired.after.odds is None or len(np.unique(paired.gold)) < 2:
        return None
    is_positive, flagged = paired.gold == positive, paired.before.chosen == positive
    sides = [_Ranks(odds[:, positive], is_positive) for odds in (paired.before.odds, paired.after.odds)]
    matched, found = at_equal_recall(paired, positive), []
    for subset in subsets:
        negatives = subset.rows[~is_positive[subset.rows]]
        rates = paired.change(negatives, flagged, matched) if len(negatives) and matched is not None else None
        pairs = zip(*(side.areas(subset.rows) for side in sides), strict=True)
        auc, bpsn, bnsp = (None if before is None or after is None else Auc(before, after) for before, after in pairs)
        found.append(SubsetRanking(subset.kind, subset.name, subset.value, rates, auc, bpsn, bnsp))
    recall = None if matched is None else float(matched[is_positive].mean())
    return TwoClasses(paired.labels[positive], float(flagged[is_positive].mean()), recall, found)


def at_equal_recall(paired: PairedSet, positive: int) -> np.ndarray | None:
    """Whether AFTER flags each row, once it finds as many positive rows as BEFORE."""
    flagged, is_positive = paired.before.chosen == positive, paired.gold == positive
    if not (hits := int(flagged[is_positive].sum())) or paired.after.odds is None:
        return None
    scores = paired.after.odds[:, positive]
    lowest_hit, highest_miss = np.append(np.sort(scores[is_positive])[::-1], -np.inf)[hits - 1 : hits + 1]
    # Any threshold between those two will do. The one that flags most nearly as many rows shows no change for none.
    count = max((scores >= lowest_hit).sum(), min(flagged.sum(), (scores > highest_miss).sum()))
    matched = scores >= np.sort(scores)[-count]
    return matched if matched[is_positive].sum() - hits <= max(1, SAME_RECALL * is_positive.sum()) else None


class _Ranks:
    """One model's scores, sorted once, so that a subset's AUCs cost only as much as it has rows."""

    def __init__(self, scores: np.ndarray, is_positive: np.ndarray) -> None:
        self.scores, self.is_positive = scores, is_positive
        self.positives, self.negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])

    def areas(self, rows: np.ndarray) -> list[float | None]:
        """The subset's own AUC, BPSN and BNSP."""
        positives, negatives = (self.scores[rows[self.is_positive[rows] == side]] for side in (True, False))
        inside = _beaten(positives, np.sort(negatives)).sum()
        over_negatives = (len(self.positives) - _beaten(negatives, self.positives)).sum()
        wins_and_pairs = [
            (inside, len(positives) * len(negatives)),
            (over_negatives - inside, (len(self.positives) - len(positives)) * len(negatives)),
            (
                _beaten(positives, self.negatives).sum() - inside,
                len(positives) * (len(self.negatives) - len(negatives)),
            ),
        ]
        return [float(wins / pairs) if pairs else None for wins, pairs in wins_and_pairs]


def _beaten(scores: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """How many of the ordered scores each one exceeds. A tie counts half."""
    return (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / 2
