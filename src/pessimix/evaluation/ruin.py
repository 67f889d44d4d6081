"""Whether a model is ruined: it has stopped giving some label, or its ranking has fallen to chance."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from pessimix.evaluation.paired import Z, sign_test
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.ranking import Auc, overall_auc

SHARE_LEFT = 0.05  # of a label's answers, or of its right answers. With no more than this, a model has stopped
BY_CHANCE = 0.005  # that one of two equal models seems to have stopped giving any of the labels
NEAR_CHANCE, LEAD_LEFT = 0.6, 0.25  # an AUC, and the share of its lead over 0.5 that it has kept


@dataclass(frozen=True)
class Ruin:
    label: str | None  # that it stopped giving. None if its ranking fell to chance
    description: str  # words that can follow "it"


def ruins(paired: PairedSet, tasks: int = 1) -> list[Ruin]:
    """How AFTER is ruined on these rows, if it is. Several `tasks` share one chance of a false alarm."""
    present, level = np.unique(paired.gold).tolist(), BY_CHANCE / tasks
    found = [ruin for label in present if (ruin := _stopped(paired, label, level / len(present)))]
    return found + list(filter(None, [_at_chance(paired.answered, level)]))


def _stopped(paired: PairedSet, label: int, level: float) -> Ruin | None:
    name, own = paired.labels[label], paired.gold == label
    before, after = paired.before.chosen == label, paired.after.chosen == label

    def has_stopped(was: np.ndarray, now: np.ndarray) -> bool:
        lost, gained = (len(np.unique(paired.repeats[rows])) for rows in (was & ~now, now & ~was))
        return bool(now.sum() <= SHARE_LEFT * was.sum()) and sign_test(lost, gained) <= level

    # A model that gave a label far too often, as under a shortcut, may rightly give it twenty times less.
    if has_stopped(before & own, after & own) or (not after.any() and has_stopped(before, after)):
        caught = f"{after[own].mean():.0%} of the {own.sum():,} “{name}” rows, down from {before[own].mean():.0%}"
        return Ruin(name, f"has {'all but ' * bool(after.any())}stopped answering “{name}”: it catches {caught}")
    return None


def _at_chance(paired: PairedSet, level: float) -> Ruin | None:
    has_scores = paired.before.odds is not None and paired.after.odds is not None
    if not has_scores:  # then both are ranked by their answers alone, which gives a figure that is no AUC
        before, after = (
            replace(side, odds=1.0 * (side.chosen[:, None] == np.arange(len(paired.labels))))
            for side in (paired.before, paired.after)
        )
        paired = replace(paired, before=before, after=after)
    auc = overall_auc(paired)
    if not auc or not auc.interval or auc.interval[1] >= 0 or auc.before < NEAR_CHANCE:
        return None
    if auc.after >= min(NEAR_CHANCE, 0.5 + LEAD_LEFT * (auc.before - 0.5)):
        return None
    if not _is_beyond_luck(auc, paired, level):
        return None
    figures = f": its AUC is {100 * auc.after:.0f}, down from {100 * auc.before:.0f}" * has_scores
    return Ruin(None, f"tells the classes apart little better than chance{figures}")


def _is_beyond_luck(auc: Auc, paired: PairedSet, level: float) -> bool:
    """A rare label has so few rows that their luck decides its AUC, and that its interval comes out too narrow."""
    sizes = sorted(len(np.unique(paired.clusters[rows])) for _, rows in paired.by_label(paired.rows))
    rarer, error = sizes[-2], np.ptp(auc.interval or [0]) / 2 / Z
    return sign_test(rarer, 0) <= level and bool(auc.after - auc.before < stdtrit(rarer - 1, level) * error)
