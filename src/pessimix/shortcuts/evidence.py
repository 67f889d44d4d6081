"""Everything measured about one cue and label, given the rows that hold the cue.

`sets` and `rows` have an entry for the in-distribution set, then one for the OOD set if there is one.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.answered import AnsweredSet, choosing_rows
from pessimix.shortcuts.findings import Reliance
from pessimix.shortcuts.statistics import Link, reliance_test


def reliance(
    sets: list[AnsweredSet],
    rows: list[np.ndarray],
    label: int,
    settings: ScoringSettings,
    kinds: list[np.ndarray] | None = None,
    of_label: bool = False,
) -> Reliance | None:
    """Rows are compared within one file and gold class and, given a number for each row's kind, within one kind.

    They are the counter-examples or, `of_label`, the rows that do have the label. Rows with no answer are left out.
    """
    fewest = settings.min_counter_examples if of_label else settings.min_support
    tables, worth, texts, enough = [], [], 0, 0.0
    for number, (each, held) in enumerate(zip(sets, rows, strict=True)):
        if not each.errors:  # then they cannot show where errors gather
            continue
        strata, gold = each.gold, np.arange(len(each.counts))
        totals = np.array([each.counts[:, label], each.counts.sum(1), each.refused]).T
        if kinds:
            strata, gold = strata + len(gold) * kinds[number], np.tile(gold, kinds[number].max() + 1)
            totals = each.tally(np.arange(len(strata)), label, strata, len(gold))
        holders = each.tally(held, label, strata, len(gold))
        others = (totals - holders).clip(0)
        # A stratum in which nearly every row holds the cue says little, and would swamp the estimate.
        usable = (holders[:, 1] > 0) & (others[:, 1] >= np.minimum(holders[:, 1], fewest))
        usable &= (gold == each.class_of[label]) == of_label
        counter = held[usable[strata[held]] & ~each.unanswered[held]]
        own_worth = each.worth(counter, label, of_answers=True)
        tables.append(np.array([holders, others])[:, usable])
        worth += [own_worth] * usable.sum()
        texts += each.counting.distinct(counter)
        enough += holders[usable, 1].sum() * own_worth[0]
    if round(enough) < settings.min_counter_examples:
        return None
    holders, others = np.concatenate(tables, axis=1)
    test = reliance_test(holders[:, :2], others[:, :2], np.transpose(worth))
    if holders[:, 2].any() or others[:, 2].any():
        test = replace(test, p_value=reliance_test(*_at_worst(holders, others), np.transpose(worth)).p_value)
    return replace(test, counter_examples=texts)


def _at_worst(holders: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tallies, had the rows that one side has refused beyond the other's share all gone against a pull.

    A model that refuses a cue's rows only where it would have given one label seems to lean towards the others.
    """
    sizes = [each[:, 1:].sum(1) for each in (holders, others)]
    excess = holders[:, 2] / sizes[0] - others[:, 2] / sizes[1]
    return (
        holders[:, :2] + np.outer(excess.clip(min=0) * sizes[0], [0, 1]),
        others[:, :2] + np.outer((-excess).clip(min=0) * sizes[1], [1, 1]),
    )


def unless_only_harder(
    test: Reliance, sets: list[AnsweredSet], rows: list[np.ndarray], label: int, settings: ScoringSettings
) -> Reliance:
    """Errors gather on a harder source too, but in both directions. So the pull must exceed any fall in recall."""
    if not (recall := reliance(sets, rows, label, settings, of_label=True)):
        return test
    margin = math.hypot(*(each.pull - each.interval[0] for each in (test, recall)))
    return replace(test, recall_gap=recall.pull, p_value=test.p_value if test.pull + recall.pull > margin else 1.0)


def rows_needed(sets: list[AnsweredSet], rows: list[np.ndarray], label: int, settings: ScoringSettings) -> int | None:
    """With the cue, at the share of counter-examples seen so far and with one row of each kind added."""
    if not any(each.errors for each in sets):
        return None
    found = 0.0
    for each, held in zip(sets, rows, strict=True):
        counter = each.counter_examples(held, label)
        found += bool(each.errors) * each.by_class(counter).sum() * each.worth(counter, label, of_answers=True)[0]
    return math.ceil(settings.min_counter_examples * (sum(map(len, rows)) + 2) / (round(found) + 1))


def link(
    sets: list[AnsweredSet], rows: list[np.ndarray], label: int, settings: ScoringSettings, was_shaped: bool = False
) -> Link | None:
    """A cue that `was_shaped` by the choosing rows is measured on the others."""
    # Compare like with like: only the labels that both sets have, and as one those that either merges.
    shared = np.logical_and(*(each.class_of < len(each.class_sizes) for each in sets))
    alike = shared & np.logical_or(*(each.class_of == each.class_of[label] for each in sets))
    if not shared[label] or (alike == shared).all():
        return None
    tables, totals = [], [each.class_sizes for each in sets]
    if was_shaped:
        fresh = ~choosing_rows(sets)
        rows, totals[0] = [rows[0][fresh[rows[0]]], rows[1]], sets[0].by_class(np.flatnonzero(fresh))
    for each, held, total in zip(sets, rows, totals, strict=True):
        sizes = np.array([holders := each.by_class(held), total - holders])  # (with and without, classes)
        sizes = sizes.clip(0) * np.array(each.worth(held, label, of_answers=False))[:, None]
        same = sizes[:, np.unique(each.class_of[alike])].sum(1)
        tables.append(np.column_stack([same, sizes[:, np.unique(each.class_of[shared])].sum(1) - same]))
    iid, ood = tables
    if round(min(iid[0].sum(), iid[1].sum(), ood[0].sum())) < settings.min_support:
        return None
    return Link.of(iid, ood, borrow_others=round(ood[1].sum()) < settings.min_support)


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
