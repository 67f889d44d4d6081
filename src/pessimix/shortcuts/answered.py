"""Labelled rows with a predictor's answers: all that judging a cue needs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pessimix.cues.texts import Row, Texts
from pessimix.data.clusters import CLUSTER, cluster_numbers, likeness, worth_of_a_row
from pessimix.data.dataset import segments
from pessimix.data.label_map import LabelMap
from pessimix.errors import PessimixError
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.findings import Presence, SetSummary

ROWS_PER_CHUNK = 512


@dataclass(frozen=True)
class AnsweredSet:
    """Counting for one cue costs only as much as the cue has rows."""

    name: str
    texts: Texts
    gold: np.ndarray
    label_map: LabelMap  # onto the classes that these rows have
    by_rule: dict[str, np.ndarray]  # the model's label for each row, under each rule and from any rival model
    rule: str
    router_weights: np.ndarray
    truncated: np.ndarray
    clusters: np.ndarray | None = None  # each row's template or source, by number

    @classmethod
    def of(
        cls, predictor: Predictor, name: str, table: pd.DataFrame, names: Mapping[str, str], cache: Path | None = None
    ) -> AnsweredSet:
        """`names` gives the table's name for each of the predictor's labels."""

        def answer(some: Texts) -> list[Any]:
            # Answers and not scores, so that the cache does not grow with the number of labels.
            scores = predictor.score(some)
            rules = scores.distinct_rules(predictor.rule)
            answers = np.column_stack([scores.by_rule[rule].argmax(-1) for rule in rules]).tolist()
            by_rule = [dict(zip(rules, row, strict=True)) for row in answers]
            return list(zip(by_rule, scores.router_weights.tolist(), scores.truncated.tolist(), strict=True))

        texts = Texts(segments(table))
        if predictor.identity is None:
            rows = answer(texts)
        else:
            context, title = [predictor.identity, predictor.rule], f"Predicting {name}"
            rows = cached(cache, title, context, texts.rows, lambda some: answer(Texts.from_rows(some)), ROWS_PER_CHUNK)
        answers, weights, truncated = zip(*rows, strict=True)
        by_rule = {rule: np.array([row[rule] for row in answers]) for rule in answers[0]}
        label_map = LabelMap(predictor.labels, sorted(set(table["label"])), names)
        return cls(
            name,
            texts,
            label_map.gold(table),
            label_map,
            by_rule,
            predictor.rule,
            np.array(weights),
            np.array(truncated),
            cluster_numbers(table[CLUSTER]) if CLUSTER in table else None,
        )

    def without(self, seen: set[Row]) -> AnsweredSet:
        rows = np.flatnonzero([row not in seen for row in self.texts.rows])
        if len(rows) == len(self.gold):
            return self
        if not len(rows):
            raise PessimixError(
                f"Every row of {self.name} was used to find patterns, so none is left to test them. "
                "Give more rows, or mine fewer examples."
            )
        arrays = {name: getattr(self, name)[rows] for name in ("gold", "router_weights", "truncated")}
        by_rule = {rule: answers[rows] for rule, answers in self.by_rule.items()}
        clusters = None if self.clusters is None else self.clusters[rows]
        return replace(self, texts=self.texts.take(rows), by_rule=by_rule, clusters=clusters, **arrays)

    @property
    def answers(self) -> np.ndarray:
        return self.by_rule[self.rule]

    @property
    def class_of(self) -> np.ndarray:
        """The class that each of the model's labels stands for, or one past the last if this set has none."""
        return self.label_map.targets

    def worth(self, rows: np.ndarray, label: int, of_answers: bool) -> tuple[float, float]:
        """How many independent rows one of these counts for, and one of the others.

        That is for the share of counter-examples that get the label as their answer, or else for the share of rows that
        have it as their gold label.
        """
        if self.clusters is None:
            return 1.0, 1.0
        if (label, of_answers) not in self._likeness:
            everyone, values = np.arange(len(self.gold)), 1.0 * (self.gold == self.class_of[label])
            if of_answers:
                everyone = self.counter_examples(everyone, label)
                values = (self.answers == label) - (self.counts[:, label] / self.class_sizes.clip(1))[self.gold]
            correlation = likeness(values[everyone], self.clusters[everyone])
            self._likeness[label, of_answers] = correlation, worth_of_a_row(self.clusters[everyone], correlation)
        correlation, of_others = self._likeness[label, of_answers]
        rows = self.counter_examples(rows, label) if of_answers else rows
        return worth_of_a_row(self.clusters[rows], correlation), of_others

    @cached_property
    def _likeness(self) -> dict[tuple[int, bool], tuple[float, float]]:
        return {}

    @cached_property
    def counts(self) -> np.ndarray:
        """(classes, the model's labels) over all the rows."""
        shape = len(self.label_map.labels), len(self.class_of)
        return np.bincount(self.gold * shape[1] + self.answers, minlength=shape[0] * shape[1]).reshape(shape)

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return self.counts.sum(1)

    @cached_property
    def overall_macro_f1(self) -> float:
        return self.macro_f1(np.arange(len(self.gold)))

    def by_class(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.gold[rows], minlength=len(self.label_map.labels))

    def counter_examples(self, rows: np.ndarray, label: int) -> np.ndarray:
        return rows[self.gold[rows] != self.class_of[label]]

    def excess_errors(self, rows: np.ndarray) -> np.ndarray:
        """For each label, roughly how many standard errors too often it is the wrong answer on these rows."""
        wrong = rows[self.class_of[self.answers[rows]] != self.gold[rows]]
        expected = self.by_class(rows) @ self._error_rates
        return (np.bincount(self.answers[wrong], minlength=len(expected)) - expected) / np.sqrt(expected + 0.5)

    @cached_property
    def _error_rates(self) -> np.ndarray:
        is_wrong = np.arange(len(self.counts))[:, None] != self.class_of
        return is_wrong * self.counts / self.class_sizes.clip(1)[:, None]

    def macro_f1(self, rows: np.ndarray) -> float:
        """Over the classes that occur. scikit-learn's checks alone would cost more than a cue's tests."""
        answered = self.class_of[self.answers[rows]]
        sizes = self.by_class(rows) + np.bincount(answered, minlength=len(self.class_sizes) + 1)[:-1]
        return float((2 * self.by_class(rows[answered == self.gold[rows]])[sizes > 0] / sizes[sizes > 0]).mean())

    def accuracy(self, rows: np.ndarray) -> dict[str, float]:
        return {
            rule: float((self.class_of[each[rows]] == self.gold[rows]).mean()) for rule, each in self.by_rule.items()
        }

    def presence(self, rows: np.ndarray, label: int) -> Presence:
        counter = self.counter_examples(rows, label)
        accuracy: dict[str, Any] = self.accuracy(counter) if len(counter) else dict.fromkeys(self.by_rule)
        return Presence(
            len(rows), len(counter), accuracy, self.router_weights[rows].mean(0).tolist() if len(rows) else None
        )

    def summary(self) -> SetSummary:
        rows, weights = np.arange(len(self.gold)), self.router_weights.mean(0).tolist()
        return SetSummary(self.name, len(rows), self.accuracy(rows), weights, int(self.truncated.sum()))
