"""Columns that hold the audited model's own answers or scores.

Its errors gather on them by definition, so one would pass for the cause of every real finding, and hide them all.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pessimix.cues.columns import cells_of, column_names, values_of
from pessimix.cues.entry import FLAGS
from pessimix.data.labels import label_key
from pessimix.shortcuts.answered import AnsweredSet

SAME = 0.99  # short of 1, since another device's rounding changes a few answers
SORTED_AUC, FEWEST_ANSWERS = 0.95, 5
FEWEST_SCORES = 10  # a few fractions, such as 3.5 and 4.1, are names


def echoes_answers(name: str, cells: Sequence[Any], tasks: Sequence[AnsweredSet], rows: np.ndarray) -> bool:
    """`cells` are those of `rows`. A source that the model merely follows has names of its own, and is no echo."""
    column = {name: cells}
    for values in (values_of(inner) for path in column_names(column) if (inner := cells_of(column, path)) is not None):
        amounts = pd.Series(pd.to_numeric(values.categories, errors="coerce")[values.codes])
        if amounts[amounts % 1 > 0].nunique() >= FEWEST_SCORES:
            ranks = amounts.rank(pct=True).fillna(0.5).to_numpy()
            if any(_sorts(ranks, task.answers[rows]) for task in tasks):
                return True
        elif any(_spells(values, task, rows) for task in tasks):
            return True
    return False


def _spells(values: pd.Categorical, task: AnsweredSet, rows: np.ndarray) -> bool:
    """By the model's name for each answer, the table's, or its number."""
    labels, names = task.label_map.model_labels, task.label_map.names
    keys = pd.Series([label_key(value) for value in values.categories], dtype=object)
    agreeing = []
    for number in np.unique(task.answers[rows][~task.unanswered[rows]]).tolist():
        own = {label_key(it) for it in (labels[number], names.get(labels[number], labels[number]), number)}
        own |= {flag for flag, is_set in FLAGS.items() if is_set == number}
        agreeing.append(keys.isin(own).to_numpy()[values.codes][task.answers[rows] == number].mean())
    return len(agreeing) > 1 and bool(np.mean(agreeing) >= SAME)


def _sorts(ranks: np.ndarray, answers: np.ndarray) -> bool:
    """Whether the rows with some answer are at one end. The AUC is a half, plus how much higher they rank."""
    counts, sums = np.bincount(answers), np.bincount(answers, ranks)
    others = len(answers) - counts
    shown = np.minimum(counts, others) >= FEWEST_ANSWERS
    leads = sums[shown] / counts[shown] - (ranks.sum() - sums[shown]) / others[shown]
    return bool((0.5 + np.abs(leads) >= SORTED_AUC).any())
