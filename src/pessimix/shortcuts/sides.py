"""Testing a cue that has many values: some of them are set against the rest, as a word is against its absence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pessimix.cues.cue import WITHOUT_AND_WITH, Cue
from pessimix.cues.texts import Texts

if TYPE_CHECKING:
    from pessimix.shortcuts.answered import AnsweredSet
    from pessimix.shortcuts.candidates import Candidate
    from pessimix.shortcuts.findings import Finding

WAYS = 3  # to choose the values, each of which gets that share of the error rate
VALUES_NAMED = 3
WITHOUT = WITHOUT_AND_WITH[0]


def rows_with(cue: Cue, values: Sequence[str], texts: Texts) -> np.ndarray:
    """Those that have one of these values or, given none, that hold the cue. An OOD file often lacks a cue's column."""
    if texts.remembered(("obstacle", cue), lambda: cue.obstacle(texts)):  # which is slow for a style
        return np.empty(0, int)
    return np.flatnonzero(np.isin(cue.value_names, values)[cue.values(texts)]) if values else cue.rows(texts)


def described(of: Candidate | Finding, texts: Texts, values: Sequence[str]) -> str:
    """Words for some of its values, or for the cue itself, which can follow "rows with"."""
    cue, pairs = of.cue, len(texts.segments) == 2
    if not cue.many_valued or not values:
        # A format's pattern would tell a reader little.
        return "anything but " * (WITHOUT in values) + (str(of.suspect) if of.kind == "format" else cue.describe(pairs))
    named = [side.describe(pairs) for side, name in zip(cue.sides(), cue.value_names, strict=True) if name in values]
    if len(named) > VALUES_NAMED + 1:
        named[VALUES_NAMED:] = [f"one of {len(named) - VALUES_NAMED} other values"]
    return " or ".join(named)


def rows_named(of: Finding, value: int, texts: Texts) -> str:
    """Words for those that have one value, which can follow "rows"."""
    name = of.cue.value_names[value]
    return f"with {described(of, texts, [name])}" if of.cue.many_valued else f"{name} {described(of, texts, ())}"


def sides_to_try(cue: Cue, iid: AnsweredSet, choosing: np.ndarray) -> Iterator[tuple[list[str], int, int]]:
    """Some values, the label that they may pull towards, and how many tests they pay for.

    For each label, they are the values that go with it in the `choosing` rows, and those on which the model finds most
    of its rows. Neither looks at the answers to other rows, which are the test. Last is the value where errors gather.
    """
    values, names, labels = cue.values(iid.texts), cue.value_names, len(iid.class_of)

    def above_average(among: np.ndarray, found: np.ndarray) -> list[str]:
        sizes, hits = (np.bincount(values[choosing & rows], minlength=len(names)) for rows in (among, among & found))
        return [names[value] for value in np.flatnonzero(hits * sizes.sum() > sizes * hits.sum()).tolist()]

    for label, gold in enumerate(iid.class_of):
        own = iid.gold == gold
        for side in filter(None, (above_average(np.ones_like(own), own), above_average(own, iid.answers == label))):
            yield side, label, WAYS * labels
    present = np.unique(values)
    excess = np.array([iid.excess_errors(np.flatnonzero(values == value)) for value in present])
    place, label = divmod(int(excess.argmax()), labels)
    yield [names[present[place]]], label, WAYS * excess.size
