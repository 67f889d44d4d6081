"""Everything measured about one candidate, given the rows that hold it."""

from typing import Any

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.corpus import Tally
from pessimix.shortcuts.statistics import macro_f1, reliance_test, spuriousness_test


def measure(tallies: list[Tally], rows: list[np.ndarray], label: int, settings: ScoringSettings) -> dict[str, Any]:
    """`tallies` and `rows` have an entry for the in-distribution corpus, then one for the OOD set if any."""
    counts = [tally.counts(held) for tally, held in zip(tallies, rows, strict=True)]
    described = [tally.describe(held, label) for tally, held in zip(tallies, rows, strict=True)]
    has_ood = len(tallies) == 2
    return {
        **_poster_scores(tallies, counts, label, settings),
        "reliance": _reliance(tallies, counts, label, settings),
        "spuriousness": _spuriousness(tallies, counts, label, settings) if has_ood else None,
        "iid": described[0],
        "ood": described[1] if has_ood else None,
    }


def _poster_scores(
    tallies: list[Tally], counts: list[np.ndarray], label: int, settings: ScoringSettings
) -> dict[str, Any]:
    answered = counts[0][:, label]
    right = np.append(answered, 0)[tallies[0].class_of[label]]
    iid_accuracy = float(right / answered.sum()) if answered.any() else None
    support = int(counts[-1].sum())
    generality = delta = verdict = None
    if len(tallies) == 2:
        ood, verdict = tallies[1], False
        if support:
            generality = float(counts[1][:, label].sum() / support)
            delta = macro_f1(ood.confusion(counts[1])) - macro_f1(ood.confusion(ood.total))
            verdict = (
                generality > settings.poster_generality
                and (iid_accuracy or 0) > settings.poster_iid_accuracy
                and delta < settings.poster_delta
                and support >= settings.poster_support
            )
    return {
        "generality": generality,
        "iid_accuracy": iid_accuracy,
        "delta": delta,
        "support": support,
        "poster_shortcut": verdict,
    }


def _reliance(
    tallies: list[Tally], counts: list[np.ndarray], label: int, settings: ScoringSettings
) -> dict[str, Any] | None:
    holders = np.concatenate([t.strata(held, label) for t, held in zip(tallies, counts, strict=True)])
    others = np.concatenate([tally.strata(tally.total, label) for tally in tallies]) - holders
    # A stratum in which nearly every row holds the trigger says little, and would swamp the estimate.
    usable = (holders[:, 1] > 0) & (others[:, 1] >= np.minimum(holders[:, 1], settings.min_support))
    if holders[usable, 1].sum() < settings.min_counter_examples:
        return None
    return reliance_test(holders[usable], others[usable])


def _spuriousness(
    tallies: list[Tally], counts: list[np.ndarray], label: int, settings: ScoringSettings
) -> dict[str, Any] | None:
    # Compare like with like: only the labels that both corpora have, and as one those that either merges.
    shared = np.logical_and(*(tally.class_of < len(tally.classes) for tally in tallies))
    alike = shared & np.logical_or(*(tally.class_of == tally.class_of[label] for tally in tallies))
    if not shared[label] or (alike == shared).all():
        return None
    tables = []
    for tally, held in zip(tallies, counts, strict=True):
        sizes = np.array([held.sum(1), (tally.total - held).sum(1)])  # (with and without, classes)
        same = np.unique(tally.class_of[alike])
        other = np.setdiff1d(tally.class_of[shared], same)
        tables.append(np.column_stack([sizes[:, same].sum(1), sizes[:, other].sum(1)]))
    iid, ood = tables
    if min(iid[0].sum(), iid[1].sum(), ood[0].sum()) < settings.min_support:
        return None
    return spuriousness_test(iid, ood, borrow_others=bool(ood[1].sum() < settings.min_support))
