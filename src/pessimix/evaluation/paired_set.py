"""Labelled rows with two models' answers: all that a comparison needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.data.label_map import LabelMap
from pessimix.data.labels import label_key
from pessimix.data.repeats import repeat_numbers
from pessimix.evaluation.metrics import log_odds
from pessimix.evaluation.paired import Change, paired_change
from pessimix.predictors.base import Answers


@dataclass(frozen=True)
class MappedAnswers:
    """One model's, under the set's labels."""

    label_map: LabelMap
    chosen: np.ndarray  # (rows,)
    odds: np.ndarray | None  # (rows, labels): the log odds of each label against the rest, if it gives scores

    @classmethod
    def of(cls, label_map: LabelMap, answers: Answers) -> MappedAnswers:
        odds = None if answers.log_probs is None else log_odds(label_map, answers.log_probs)
        return cls(label_map, label_map.targets[answers.chosen], odds)

    @property
    def counts(self) -> np.ndarray:
        """How often it gives each of the set's labels."""
        size = len(self.label_map.labels)
        return np.bincount(self.chosen, minlength=size)[:size]


@dataclass(frozen=True)
class PairedSet:
    """Rows are picked by their numbers, so that a slice costs only as much as it has rows."""

    name: str
    texts: Texts
    gold: np.ndarray
    before: MappedAnswers
    after: MappedAnswers
    groups: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)  # column -> value -> rows
    named_clusters: np.ndarray | None = None  # each row's template or thread, by number

    @property
    def labels(self) -> Sequence[str]:
        return self.before.label_map.labels

    @cached_property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.gold))

    @cached_property
    def repeats(self) -> np.ndarray:
        return repeat_numbers(self.texts.segments)

    @property
    def clusters(self) -> np.ndarray:
        return self.repeats if self.named_clusters is None else self.named_clusters

    @cached_property
    def right_before(self) -> np.ndarray:
        return self.before.chosen == self.gold

    @cached_property
    def right_after(self) -> np.ndarray:
        return self.after.chosen == self.gold

    def others(self, rows: np.ndarray) -> np.ndarray:
        return np.delete(self.rows, rows)

    def by_label(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each gold label that these rows have, with its rows."""
        ordered = rows[np.argsort(self.gold[rows], kind="stable")]
        labels, starts = np.unique(self.gold[ordered], return_index=True)
        return zip(labels.tolist(), np.split(ordered, starts[1:]), strict=False)

    def change(self, rows: np.ndarray, before: np.ndarray, after: np.ndarray) -> Change:
        """On these rows, in what `before` and `after` say of each of the set's rows."""
        return paired_change(before[rows], after[rows], self.clusters[rows])

    def label_number(self, label: str) -> int | None:
        """Of a label as either model or the set names it."""
        names = [*self.after.label_map.names.items(), *self.before.label_map.names.items()]
        names += [(name, name) for name in self.labels]
        return next((self.labels.index(name) for own, name in names if label_key(own) == label_key(label)), None)
