"""Labelled rows with a predictor's answers: all that judging a cue needs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.dataset import texts_of
from pessimix.data.label_map import LabelMap
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.counting import Counting
from pessimix.shortcuts.findings import Presence
from pessimix.shortcuts.summary import SetSummary

ROWS_PER_CHUNK = 512
NO_ANSWER = "no answer"


@dataclass(frozen=True)
class AnsweredSet:
    """Counting for one cue costs only as much as the cue has rows."""

    name: str
    texts: Texts  # as much of each as the model reads
    gold: np.ndarray
    label_map: LabelMap  # onto the classes that these rows have
    counting: Counting
    answers: np.ndarray  # one past the last label, where the model said something else
    shown: dict[str, np.ndarray]  # the answers under each of the model's rules, and of any model beside it
    router_weights: np.ndarray  # (rows, experts), with no columns for a model that has no experts
    truncated: np.ndarray
    replies: list[str]  # what it said there
    task: str | None = None  # the one of several labels that `gold` and `answers` are about
    _likeness: dict[tuple[int, bool], tuple[float, float]] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        predictor: Predictor,
        name: str,
        table: pd.DataFrame,
        names: Mapping[str, str],
        counting: Counting,
        cache: Path | None = None,
    ) -> AnsweredSet:
        """`names` gives the table's name for each of the predictor's labels."""
        texts = texts_of(table)
        shown, weights, truncated, replies = answers_of(predictor, texts, name, cache)
        label_map = LabelMap(predictor.labels, sorted(set(table["label"])), names)
        read = predictor.read(texts) if truncated.any() else texts
        gold = label_map.gold(table)
        return cls(name, read, gold, label_map, counting, shown[predictor.rule], shown, weights, truncated, replies)

    @property
    def class_of(self) -> np.ndarray:
        """The class that each of the model's labels stands for, or one past the last if this set has none."""
        return self.label_map.targets

    @cached_property
    def unanswered(self) -> np.ndarray:
        return self.answers == len(self.class_of)

    @cached_property
    def is_right(self) -> np.ndarray:
        return self.label_map.of_answers[self.answers] == self.gold

    @cached_property
    def errors(self) -> int:
        """How many different texts the model gives a wrong label."""
        return self.counting.distinct(np.flatnonzero(~self.is_right & ~self.unanswered))

    def said(self, row: int) -> str:
        return [*self.label_map.model_labels, NO_ANSWER][self.answers[row]]

    @cached_property
    def counts(self) -> np.ndarray:
        """(classes, the model's labels): the weight of the rows that get each answer."""
        classes, kinds = len(self.label_map.labels), len(self.class_of) + 1
        cells = np.bincount(self.gold * kinds + self.answers, self.counting.weights, classes * kinds)
        return cells.reshape(classes, kinds)[:, :-1].copy()

    @cached_property
    def refused(self) -> np.ndarray:
        """The weight of each class's rows that get no answer."""
        return self.by_class(np.flatnonzero(self.unanswered))

    def tally(self, rows: np.ndarray, label: int, strata: np.ndarray, count: int) -> np.ndarray:
        """(strata, 3): the weight of those of the rows that get the label as their answer, any answer, and none."""
        weights, strata, unanswered = self.counting.weights[rows], strata[rows], self.unanswered[rows]
        parts = self.answers[rows] == label, ~unanswered, unanswered
        return np.array([np.bincount(strata, weights * part, count) for part in parts]).T

    def worth(self, rows: np.ndarray, label: int, of_answers: bool) -> tuple[float, float]:
        """How many independent rows a unit of weight counts for: among these rows, and among the others.

        That is for the share of counter-examples that get the label as their answer, or else for the share of rows that
        have it as their gold label.
        """
        if self.counting.is_independent:
            return 1.0, 1.0
        if (label, of_answers) not in self._likeness:
            everyone, values = np.arange(len(self.gold)), 1.0 * (self.gold == self.class_of[label])
            if of_answers:
                everyone = self.counter_examples(everyone, label)
                values = (self.answers == label) - (self.counts[:, label] / self.class_sizes)[self.gold]
            likeness = self.counting.likeness(everyone, values)
            self._likeness[label, of_answers] = likeness, self.counting.worth(everyone, likeness, of_answers)
        likeness, of_others = self._likeness[label, of_answers]
        return self.counting.worth(rows, likeness, of_answers), of_others

    def by_class(self, rows: np.ndarray) -> np.ndarray:
        """The weight of these rows in each gold class."""
        return np.bincount(self.gold[rows], self.counting.weights[rows], len(self.label_map.labels))

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return self.counts.sum(1) + self.refused

    def counter_examples(self, rows: np.ndarray, label: int) -> np.ndarray:
        return rows[self.gold[rows] != self.class_of[label]]

    def excess_errors(self, rows: np.ndarray) -> np.ndarray:
        """For each label, roughly how many standard errors too often it is the wrong answer on these rows."""
        rows = rows[~self.unanswered[rows]]
        wrong = rows[~self.is_right[rows]]
        expected = self.by_class(rows) @ self.error_rates
        found = np.bincount(self.answers[wrong], self.counting.weights[wrong], len(expected))
        return (found - expected) / np.sqrt(expected + 0.5)

    @cached_property
    def error_rates(self) -> np.ndarray:
        """(classes, the model's labels): how often each is the wrong answer, where there is an answer."""
        is_wrong = np.arange(len(self.counts))[:, None] != self.class_of
        return is_wrong * self.counts / self.counts.sum(1, keepdims=True).clip(min=1e-12)

    def macro_f1(self, rows: np.ndarray) -> float:
        """Over the classes that occur. scikit-learn's checks alone would cost more than a cue's tests."""
        gold, answered, classes = self.gold[rows], self.label_map.of_answers[self.answers[rows]], len(self.class_sizes)
        sizes = np.bincount(np.concatenate([gold, answered]), minlength=classes)[:classes]
        return float((2 * np.bincount(gold[answered == gold], minlength=classes)[sizes > 0] / sizes[sizes > 0]).mean())

    @cached_property
    def overall_macro_f1(self) -> float:
        return self.macro_f1(np.arange(len(self.gold)))

    def presence(self, rows: np.ndarray, label: int) -> Presence:
        counter = self.counter_examples(rows, label)
        accuracy: dict[str, Any] = self._accuracy(counter) if len(counter) else dict.fromkeys(self.shown)
        return Presence(len(rows), len(counter), accuracy, self._routing(rows), int(self.unanswered[rows].sum()))

    def summary(self) -> SetSummary:
        rows = np.arange(len(self.gold))
        cut, unanswered = int(self.truncated.sum()), int(self.unanswered.sum())
        return SetSummary(self.name, len(rows), self._accuracy(rows), self._routing(rows), cut, unanswered)

    def _accuracy(self, rows: np.ndarray) -> dict[str, float]:
        classes, gold = self.label_map.of_answers, self.gold[rows]
        return {name: float((classes[each[rows]] == gold).mean()) for name, each in self.shown.items()}

    def _routing(self, rows: np.ndarray) -> list[float] | None:
        return self.router_weights[rows].mean(0).tolist() if len(rows) and self.router_weights.size else None


def choosing_rows(sets: list[AnsweredSet]) -> np.ndarray:
    """Which in-distribution rows may have their gold labels read to shape a cue.

    That cannot bias a test of reliance, which takes the labels as given. It does inflate the cue's link with them, so
    where there is an OOD set to compare that with, half of the clusters are kept back to measure it.
    """
    clusters = sets[0].counting.clusters
    return np.random.default_rng(0).random(clusters.max() + 1)[clusters] < 1 / len(sets)


def answers_of(
    predictor: Predictor, texts: Texts, name: str, cache: Path | None
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, list[str]]:
    """Each row's answer under each rule, its router weights and whether it was cut. Then the replies with no label."""
    replies: list[str] = []

    def answer(numbers: list[int]) -> list[Any]:
        # Answers and not scores, so that the cache does not grow with the number of labels.
        by_rule = predictor.answer_by_rule(texts.take(numbers))
        own = by_rule[predictor.rule]
        replies.extend(own.replies.values())  # a model that has any keeps its own answers, and none is cached here
        rules = tuple(by_rule) if own.experts else (predictor.rule,)
        chosen = zip(*(by_rule[rule].chosen.tolist() for rule in rules), strict=True)
        weights = own.experts.router_weights.tolist() if own.experts else [()] * len(numbers)
        return list(zip([rules] * len(numbers), chosen, weights, own.truncated.tolist(), strict=True))

    context, chunk = [predictor.identity, predictor.rule], ROWS_PER_CHUNK if predictor.takes_new_texts else len(texts)
    rows = cached(cache if predictor.identity else None, f"Predicting {name}", context, texts.rows, answer, chunk)
    rules, chosen, weights, truncated = zip(*rows, strict=True)
    shown = dict(zip(rules[0], np.array(chosen).swapaxes(0, 1).copy(), strict=True))
    return shown, np.array(weights), np.array(truncated), replies
