"""Everything measured about one cue and label, given the rows that hold the cue.

`sets` and `rows` have an entry for the in-distribution set, then one for the OOD set if there is one.
"""

from typing import Any

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.findings import Reliance
from pessimix.shortcuts.statistics import Link, reliance_test


def reliance(sets: list[AnsweredSet], rows: list[np.ndarray], label: int, settings: ScoringSettings) -> Reliance | None:
    worth = []
    strata = []  # (with the cue and without, classes other than the label's, answered as the label and all)
    for each, held in zip(sets, rows, strict=True):
        holders = np.column_stack([each.by_class(held[each.answers[held] == label]), each.by_class(held)])
        others = np.column_stack([each.counts[:, label], each.class_sizes]) - holders
        strata.append(np.array([holders, others])[:, np.arange(len(holders)) != each.class_of[label]])
        worth += [each.worth(held, label, of_answers=True)] * strata[-1].shape[1]
    holders, others = np.concatenate(strata, axis=1)
    # A stratum in which nearly every row holds the cue says little, and would swamp the estimate.
    usable = (holders[:, 1] > 0) & (others[:, 1] >= np.minimum(holders[:, 1], settings.min_support))
    if holders[usable, 1].sum() < settings.min_counter_examples:
        return None
    return reliance_test(holders[usable], others[usable], np.transpose(worth)[:, usable])


def link(sets: list[AnsweredSet], rows: list[np.ndarray], label: int, settings: ScoringSettings) -> Link | None:
    # Compare like with like: only the labels that both sets have, and as one those that either merges.
    shared = np.logical_and(*(each.class_of < len(each.class_sizes) for each in sets))
    alike = shared & np.logical_or(*(each.class_of == each.class_of[label] for each in sets))
    if not shared[label] or (alike == shared).all():
        return None
    tables = []
    for each, held in zip(sets, rows, strict=True):
        sizes = np.array([holders := each.by_class(held), each.class_sizes - holders])  # (with and without, classes)
        same = sizes[:, np.unique(each.class_of[alike])].sum(1)
        tables.append(np.column_stack([same, sizes[:, np.unique(each.class_of[shared])].sum(1) - same]))
    iid, ood = tables
    if min(iid[0].sum(), iid[1].sum(), ood[0].sum()) < settings.min_support:
        return None
    worth = [
        np.array(each.worth(held, label, of_answers=False))[:, None] for each, held in zip(sets, rows, strict=True)
    ]
    return Link.of(iid * worth[0], ood * worth[1], borrow_others=bool(ood[1].sum() < settings.min_support))


def poster_scores(
    sets: list[AnsweredSet], rows: list[np.ndarray], label: int, settings: ScoringSettings
) -> dict[str, Any]:
    """A `Finding`'s fields for the scores and the verdict of Haraguchi et al."""
    iid, ood, support = sets[0], sets[-1], len(rows[-1])
    answered = rows[0][iid.answers[rows[0]] == label]
    accuracy = float((iid.gold[answered] == iid.class_of[label]).mean()) if len(answered) else None
    scores = {"iid_accuracy": accuracy, "support": support, "poster_shortcut": False if len(sets) == 2 else None}
    if len(sets) < 2 or not support:
        return scores
    generality, delta = float((ood.answers[rows[1]] == label).mean()), ood.macro_f1(rows[1]) - ood.overall_macro_f1
    verdict = (
        generality > settings.poster_generality
        and (accuracy or 0) > settings.poster_iid_accuracy
        and delta < settings.poster_delta
        and support >= settings.poster_support
    )
    return scores | {"generality": generality, "delta": delta, "poster_shortcut": verdict}
