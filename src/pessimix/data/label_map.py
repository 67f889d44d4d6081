"""Matching a model's labels to a table's: by name, never by position."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pessimix.data.label_lists import holds_lists
from pessimix.data.labels import as_known_numbers, label_key
from pessimix.errors import PessimixError, argument, warn
from pessimix.names import TRAINS_ONE_LABEL

SUSPICIOUS_GAIN = 0.25
CHANCE_OF_A_MAJORITY = 0.05  # below this, clearly more than half of a class's rows get one other label


@dataclass(frozen=True)
class LabelMap:
    """How a model's answers are read on a set whose labels may be fewer than the model's."""

    model_labels: Sequence[str]
    labels: Sequence[str]
    names: Mapping[str, str]  # the model's label -> the set's. One that is left out is never right

    @classmethod
    def same(cls, labels: Sequence[str]) -> Self:
        return cls(labels, labels, {label: label for label in labels})

    @cached_property
    def targets(self) -> np.ndarray:
        """The same, by number. A label with no counterpart gets a number past the last."""
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers.get(self.names.get(label, ""), len(numbers)) for label in self.model_labels])

    @cached_property
    def of_answers(self) -> np.ndarray:
        """`targets`, then that same number for no answer, so that `Answers.chosen` can index it."""
        return np.append(self.targets, len(self.labels))

    def gold(self, table: pd.DataFrame) -> np.ndarray:
        return pd.Index(self.labels).get_indexer(table["label"])

    def confusion(self, answers: np.ndarray, gold: np.ndarray) -> np.ndarray:
        """(gold, predicted) counts, with a last column for answers that the set has no label for.

        The model's own argmax comes first and is then mapped: merged labels never pool their scores.
        """
        size = len(self.labels)
        return np.bincount(gold * (size + 1) + self.of_answers[answers], minlength=size * (size + 1)).reshape(size, -1)

    def warn_if_permuted(self, confusion: np.ndarray) -> None:
        """Warn if renaming the answers scores far better: on all rows, or on those of some classes, however rare."""
        from scipy.optimize import linear_sum_assignment
        from scipy.special import bdtrc

        square, labels = confusion[:, :-1], self.labels
        gold, read = linear_sum_assignment(square + np.eye(len(labels)) / (len(labels) + 1), maximize=True)
        now, best = square.trace() / confusion.sum(), square[gold, read].sum() / confusion.sum()
        moved = gold != read
        if best - now <= SUSPICIOUS_GAIN:
            # A weak model gives a rare class another's label too, but that other class then keeps its own.
            moved &= bdtrc(square[gold, read] - 1, confusion.sum(1), 0.5) < CHANCE_OF_A_MAJORITY
            moved &= moved[read]
        if moved.any():
            swaps = ", ".join(f"{labels[read[number]]} as {labels[number]}" for number in gold[moved])
            warn(
                f"Accuracy is {now:.0%}, and would be {best:.0%} reading {swaps}. Check {argument('map')}, and the "
                "order of the model's labels."
            )


def match_labels(
    model_labels: Sequence[str], given: Mapping[object, object] | None, found: pd.Series, source: str
) -> LabelMap:
    """Each of the model's labels is called as `given` says, and otherwise by its own name.

    A pair is set aside for a table that uses the model's name for that label, so one map serves MNLI and HANS alike.
    """
    by_key = {label_key(label): label for label in model_labels}
    renamed = set(map(label_key, given or ()))
    expected = [*map(str, (given or {}).values()), *(label for key, label in by_key.items() if key not in renamed)]
    present = {label_key(label): label for label in as_known_numbers(found.drop_duplicates(), expected)}
    targets = set(map(label_key, (given or {}).values()))
    names = {label: label for label in model_labels}
    for own, other in (given or {}).items():
        if label_key(own) not in by_key:
            raise PessimixError(
                f'{argument("map")} names "{own}", but the model\'s labels are {", ".join(model_labels)}.'
            )
        if label_key(other) in present or label_key(own) not in present.keys() - targets:
            names[by_key[label_key(own)]] = str(other).strip()
    spellings: dict[str, str] = {}
    names = {label: spellings.setdefault(label_key(name), name) for label, name in names.items()}
    if unknown := sorted(label for key, label in present.items() if key not in spellings):
        if holds_lists(unknown):
            raise PessimixError(f"{source} has lists of labels, such as {unknown[0]:.60}. {TRAINS_ONE_LABEL}.")
        unnamed = all(re.fullmatch(r"LABEL_\d+", label) for label in model_labels)
        raise PessimixError(
            f"{source} has labels that the model lacks: {', '.join(unknown[:10])}. The model's "
            f"{'labels have no names: ' if unnamed else 'are '}{', '.join(model_labels)}. "
            f"Say what the table calls each of the model's labels with {argument('map')}."
        )
    return LabelMap(model_labels, list(spellings.values()), names)
