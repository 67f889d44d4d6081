"""Labelled rows with two models' answers: all that a comparison needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pessimix.cues.texts import Texts
from pessimix.data.clusters import likeness, worth_of_a_row
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.metrics import log_odds
from pessimix.evaluation.paired import Change, paired_change


@dataclass(frozen=True)
class Answers:
    """One model's, under the set's labels."""

    label_map: LabelMap
    chosen: np.ndarray  # (rows,)
    odds: np.ndarray  # (rows, labels): the log odds of each label against the rest

    @classmethod
    def of(cls, label_map: LabelMap, log_probs: np.ndarray) -> Answers:
        return cls(label_map, label_map.targets[log_probs.argmax(-1)], log_odds(label_map, log_probs))


@dataclass(frozen=True)
class PairedSet:
    """Rows are picked by their numbers, so that a slice costs only as much as it has rows."""

    name: str
    texts: Texts
    gold: np.ndarray
    before: Answers
    after: Answers
    groups: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)  # column -> value -> rows
    clusters: np.ndarray | None = None  # each row's template or source, by number

    @property
    def labels(self) -> Sequence[str]:
        return self.before.label_map.labels

    @cached_property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.gold))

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

    def change(self, rows: np.ndarray, before: np.ndarray | None = None, after: np.ndarray | None = None) -> Change:
        """In accuracy on these rows, or in what `before` and `after` say of each of the set's rows."""
        before = (self.right_before if before is None else before)[rows]
        after = (self.right_after if after is None else after)[rows]
        return paired_change(before, after, self.worth(rows, after.astype(int) - before))

    def worth(self, rows: np.ndarray, values: np.ndarray) -> float:
        """How many independent rows one of these counts for, in a mean of their values."""
        if self.clusters is None:
            return 1.0
        # A small slice shows little of how alike a cluster's rows are, so the whole set gives a floor.
        return worth_of_a_row(self.clusters[rows], max(self._likeness, likeness(values, self.clusters[rows])))

    @cached_property
    def _likeness(self) -> float:
        return 0.0 if self.clusters is None else likeness(self.right_after - 1.0 * self.right_before, self.clusters)
