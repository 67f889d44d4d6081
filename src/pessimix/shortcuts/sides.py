"""Testing a cue that has many values: some of them are set against the rest, as a word is against its absence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts

if TYPE_CHECKING:
    from pessimix.shortcuts.answered import AnsweredSet

WAYS = 3  # to choose the values, each of which gets that share of the error rate
VALUES_NAMED = 3


def rows_with(cue: Cue, values: Sequence[str], texts: Texts) -> np.ndarray:
    """Those that have one of these values or, given none, that hold the cue. An OOD file often lacks a cue's column."""
    if cue.obstacle(texts):
        return np.empty(0, int)
    return np.flatnonzero(np.isin(cue.value_names, values)[cue.values(texts)]) if values else cue.rows(texts)


def described(cue: Cue, values: Sequence[str], pairs: bool) -> str:
    named = [side.describe(pairs) for side, name in zip(cue.sides(), cue.value_names, strict=False) if name in values]
    if len(named) > VALUES_NAMED + 1:
        named[VALUES_NAMED:] = [f"one of {len(named) - VALUES_NAMED} other values"]
    return " or ".join(named) or cue.describe(pairs)


def rows_named(cue: Cue, value: int, texts: Texts) -> str:
    """Words for those that have one value, which can follow "rows"."""
    side = cue.sides()[value if cue.many_valued else 0]
    return f"{'with' if value or cue.many_valued else 'without'} {side.describe(len(texts.segments) == 2)}"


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
