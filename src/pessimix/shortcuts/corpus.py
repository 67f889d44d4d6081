"""Labelled rows with a model's predictions, and the counts that scoring takes from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from pessimix.errors import PessimixError
from pessimix.model.predictions import Predictions
from pessimix.model.rules import RULES, log_scores, rule_names
from pessimix.text.words import segments_of


@dataclass(frozen=True)
class Corpus:
    name: str
    table: pd.DataFrame
    predictions: Predictions
    label_map: dict[str, str]  # the model's label -> the corpus's; a label left out is always an error
    erm: Predictions | None = None  # a plain model's, on the same rows and with the same labels
    discounts: Tensor | None = None  # for the budgeted rule

    def take(self, rows: np.ndarray) -> Corpus:
        def some(predictions: Predictions) -> Predictions:
            return Predictions(*(part[rows] for part in predictions))

        erm = None if self.erm is None else some(self.erm)
        discounts = None if self.discounts is None else self.discounts[rows]
        return Corpus(self.name, self.table.iloc[rows], some(self.predictions), self.label_map, erm, discounts)

    def without(self, seen: set[tuple[str, ...]]) -> Corpus:
        rows = np.flatnonzero([texts not in seen for texts in zip(*segments_of(self.table), strict=True)])
        if not len(rows):
            raise PessimixError(
                f"Every row of {self.name} was used to find patterns, so none is left to test them. "
                "Give more rows, or mine fewer examples."
            )
        return self.take(rows)


class Tally:
    """A corpus as arrays. Counting for one pattern then costs only as much as it has rows."""

    def __init__(self, corpus: Corpus, labels: Sequence[str], rule: str) -> None:
        predictions = corpus.predictions
        self.name, self.segments = corpus.name, segments_of(corpus.table)
        self.gold, classes = pd.factorize(corpus.table["label"], sort=True)
        self.classes: list[str] = list(classes)
        # The class that each of the model's labels stands for, or one past the last if the corpus has none.
        numbers = {name: number for number, name in enumerate(self.classes)}
        self.class_of = np.array([numbers.get(corpus.label_map.get(x, ""), len(numbers)) for x in labels])
        self.predicted = log_scores(predictions, rule, corpus.discounts).argmax(-1).numpy()
        self.router = predictions.router_log_weights.double().softmax(-1).numpy()
        rules = rule_names(corpus.discounts is not None)
        if self.router.shape[1] == 1:  # one expert gives one answer under all of the paper's rules
            rules = [rule if rule in RULES else "mixture", *rules[len(RULES) :]]
        rivals = {name: (predictions, name, corpus.discounts) for name in rules}
        if corpus.erm is not None:
            rivals = {"erm": (corpus.erm, "mixture", None)} | rivals
        self.correct = {
            name: self.class_of[log_scores(*source).argmax(-1).numpy()] == self.gold for name, source in rivals.items()
        }
        self.total = self.counts(np.arange(len(self.gold)))

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """(gold classes, the model's labels)."""
        shape = len(self.classes), len(self.class_of)
        cells = self.gold[rows] * shape[1] + self.predicted[rows]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def confusion(self, counts: np.ndarray) -> np.ndarray:
        """(gold classes, predicted classes and then the labels that are none of them)."""
        return counts @ np.eye(len(self.classes) + 1, dtype=int)[self.class_of]

    def strata(self, counts: np.ndarray, label: int) -> np.ndarray:
        """(gold classes other than the label's, 2): rows predicted as the label, and all rows."""
        counter = counts[np.arange(len(counts)) != self.class_of[label]]
        return np.column_stack([counter[:, label], counter.sum(1)])

    def counter_examples(self, rows: np.ndarray, label: int) -> np.ndarray:
        return rows[self.gold[rows] != self.class_of[label]]

    def describe(self, rows: np.ndarray, label: int) -> dict[str, Any]:
        """Where a pattern's rows are routed, and how each rule fares on its counter-examples."""
        counter = self.counter_examples(rows, label)
        return {
            "rows": len(rows),
            "counter_examples": len(counter),
            "counter_example_accuracy": {
                name: float(correct[counter].mean()) if len(counter) else None for name, correct in self.correct.items()
            },
            "router_weights": self.router[rows].mean(0).tolist() if len(rows) else None,
        }

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "rows": len(self.gold),
            "accuracy": {name: float(correct.mean()) for name, correct in self.correct.items()},
            "router_weights": self.router.mean(0).tolist(),
        }
