"""Whether BEFORE would do what AFTER does, if only its threshold were moved."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_expit

from pessimix.evaluation.control import shift_for_counts
from pessimix.evaluation.paired import SIGNIFICANCE, holm, paired_change
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.ranking import Auc, at_equal_recall
from pessimix.evaluation.subsets import Subset

SAME_AUC = 0.005
SHIFTED_AUC = 0.02  # with three classes or more, shifting one of them moves the others' scores too
UNEXPLAINED_SHARE = 0.1  # of the changed answers, that a moved threshold may leave
LOWEST_LOG_ODDS = -700.0


def real_gain(paired: PairedSet, level: float) -> float:
    """The gain in accuracy over the whole set, if it is clear and a moved threshold would not give it. Otherwise 0."""
    whole = paired.change(paired.rows, paired.right_before, paired.right_after)
    if whole.p_rise > level:
        return 0.0
    if (moved := _moved_answers(paired)) is not None:
        beyond = paired.change(paired.rows, moved == paired.gold, paired.right_after)
    else:  # with no threshold to move, at least the gain must not come from favouring the commoner class
        equal_classes = 1 / np.bincount(paired.gold)[paired.gold]
        beyond = paired_change(paired.right_before, paired.right_after, paired.clusters, equal_classes)
    # On rows of one class, any gain is that of answering it more often.
    return whole.change if beyond.p_rise <= level and np.ptp(paired.gold) else 0.0


def label_moved_towards(
    paired: PairedSet, subsets: Sequence[Subset], auc: Auc | None, positive: int | None, level: float
) -> str | None:
    """The label that AFTER answers more often, if that is clearly so and nothing else has clearly changed."""
    before, after = paired.before, paired.after
    label = int((after.counts(paired.rows) - before.counts(paired.rows)).argmax())
    rise = paired.change(paired.rows, before.chosen == label, after.chosen == label)
    if rise.p_rise > level / len(paired.labels) or not auc or not auc.interval or not paired.both_answer.all():
        return None
    unexplained = np.sum(_moved_answers(paired) != after.chosen) / np.sum(before.chosen != after.chosen)
    if unexplained <= UNEXPLAINED_SHARE and abs(auc.after - auc.before) < SHIFTED_AUC:
        return paired.labels[label]
    # Two trainings differ on many rows by chance. With two classes, a test can still say that they rank alike.
    if positive is None or (matched := at_equal_recall(paired, positive)) is None:
        return None
    parts = (rows for subset in subsets for _, rows in paired.by_label(subset.rows))
    changes = [paired.change(rows, before.chosen == positive, matched) for rows in parts]
    same_errors = min(holm([2 * min(change.p_fall, change.p_rise) for change in changes])) > SIGNIFICANCE
    same_auc = auc.interval[0] <= 0 <= auc.interval[1] or abs(auc.after - auc.before) < SAME_AUC
    return paired.labels[label] if same_errors and same_auc else None


def _moved_answers(paired: PairedSet) -> np.ndarray | None:
    """BEFORE's, once it gives each label as often as AFTER does. None unless it has scores for every row."""
    if paired.before.odds is None or not paired.both_answer.all():
        return None
    scores = log_expit(paired.before.odds.clip(min=LOWEST_LOG_ODDS))
    return np.argmax(scores + shift_for_counts(scores, paired.after.counts(paired.rows)), axis=1)
