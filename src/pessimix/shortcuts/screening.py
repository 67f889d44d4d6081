"""Rough z-scores for many cues at once. They say where to look, and are never a test."""

from collections.abc import Sequence

import numpy as np

from pessimix.cues.indicators import as_matrix
from pessimix.cues.kinds import Cue
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.sides import rows_with


def pulls(cues: Sequence[Cue], tasks: Sequence[Sequence[AnsweredSet]]) -> np.ndarray:
    """(cues, each task's labels side by side): how much too often it is the wrong answer on the cue's rows."""
    tables = []
    for sets in zip(*tasks, strict=True):
        expected = np.hstack([each.error_rates[each.gold] * ~each.unanswered[:, None] for each in sets])
        given = np.hstack([each.answers[:, None] == np.arange(len(each.class_of)) for each in sets])
        tables.append(_excess(cues, sets[0], given & (expected > 0), expected))
    return _z(np.sum(tables, axis=0))


def links(cues: Sequence[Cue], answered: AnsweredSet, marks: np.ndarray) -> np.ndarray:
    """(cues, labels): how much too often the cue's rows have it. `marks` is (rows, labels)."""
    return _z(_excess(cues, answered, marks, np.broadcast_to(marks.mean(0), marks.shape)))


def _excess(cues: Sequence[Cue], answered: AnsweredSet, found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """And its variance."""
    weights = answered.counting.weights
    held = as_matrix([rows_with(cue, (), answered.texts) for cue in cues], len(weights)).T.multiply(weights)
    others = 1 - held.sum(1)[:, None] / weights.sum()
    return np.array([held @ (found - expected), held @ (expected * (1 - expected)) * others])


def _z(sums: np.ndarray) -> np.ndarray:
    return sums[0] / np.sqrt(sums[1] + 0.25)
