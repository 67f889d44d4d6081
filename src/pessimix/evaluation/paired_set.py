"""Labelled rows with two models' answers: all that a comparison needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.data.label_map import LabelMap
from pessimix.data.labels import label_key
from pessimix.data.repeats import repeat_numbers
from pessimix.evaluation.metrics import log_odds
from pessimix.evaluation.paired import Change, paired_change
from pessimix.predictors.base import Answers

NO_ANSWER = -1


@dataclass(frozen=True)
class MappedAnswers:
    """One model's, under the set's labels."""

    label_map: LabelMap
    chosen: np.ndarray  # (rows,), of label numbers or NO_ANSWER
    odds: np.ndarray | None  # (rows, labels): the log odds of each label against the rest, if it gives scores
    replies: Mapping[int, str] = field(default_factory=dict)  # what it said in place of a label, by row

    @classmethod
    def of(cls, label_map: LabelMap, answers: Answers) -> MappedAnswers:
        odds = None if answers.log_probs is None else log_odds(label_map, answers.log_probs)
        return cls(label_map, np.append(label_map.targets, NO_ANSWER)[answers.chosen], odds, answers.replies)

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """How often it gives these rows each of the set's labels."""
        size, chosen = len(self.label_map.labels), self.chosen[rows]
        return np.bincount(chosen[chosen != NO_ANSWER], minlength=size)[:size]

    def take(self, rows: np.ndarray) -> MappedAnswers:
        return MappedAnswers(self.label_map, self.chosen[rows], None if self.odds is None else self.odds[rows])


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
    task: str | None = None  # where rows have several labels, the one that these answers are about

    @property
    def labels(self) -> Sequence[str]:
        return self.before.label_map.labels

    @cached_property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.gold))

    @cached_property
    def repeats(self) -> np.ndarray:
        return self.texts.remembered("repeats", lambda: repeat_numbers(self.texts.segments))

    @property
    def clusters(self) -> np.ndarray:
        return self.repeats if self.named_clusters is None else self.named_clusters

    @cached_property
    def right_before(self) -> np.ndarray:
        return self.before.chosen == self.gold

    @cached_property
    def right_after(self) -> np.ndarray:
        return self.after.chosen == self.gold

    @cached_property
    def both_answer(self) -> np.ndarray:
        return (self.before.chosen != NO_ANSWER) & (self.after.chosen != NO_ANSWER)

    @cached_property
    def answered(self) -> PairedSet:
        """Only the rows that both models answer, since no other has two scores to rank. It has no groups."""
        if self.both_answer.all():
            return self
        rows = np.flatnonzero(self.both_answer)
        return replace(
            self, texts=self.texts.take(rows), gold=self.gold[rows], before=self.before.take(rows),
            after=self.after.take(rows), groups={}, named_clusters=self.clusters[rows],
        )  # fmt: skip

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
