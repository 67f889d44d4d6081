"""A set's gold labels and slices, which measure any model's scores on its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pessimix.data.groups import rows_by_group
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.intervals import paired_gain
from pessimix.evaluation.metrics import Meter, from_confusion
from pessimix.predictors.base import Answers

LogProbs = dict[str, np.ndarray]  # set -> (rows, the model's labels)


@dataclass(frozen=True)
class GoldSet:
    label_map: LabelMap
    gold: np.ndarray
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)  # the set's group columns
    clusters: np.ndarray | None = None  # each row's template or source, by number
    cue_rows: Mapping[str, np.ndarray] = field(default_factory=dict)
    weights: np.ndarray | None = None  # for `gain` and `balanced_accuracy`

    @cached_property
    def group_rows(self) -> dict[str, dict[str, np.ndarray]]:
        """Column -> value -> rows."""
        return {str(column): rows_by_group(values) for column, values in self.groups.items()}

    def right(self, log_probs: np.ndarray) -> np.ndarray:
        return self.label_map.targets[log_probs.argmax(-1)] == self.gold

    def balanced_accuracy(self, log_probs: np.ndarray) -> float:
        weights = np.ones(len(self.gold)) if self.weights is None else self.weights
        hits, totals = (np.bincount(self.gold, each) for each in (weights * self.right(log_probs), weights))
        return float(np.mean(hits[totals > 0] / totals[totals > 0]))

    def gain(self, by_seed: Sequence[np.ndarray], baseline: Sequence[np.ndarray]) -> dict[str, dict[str, float]]:
        ours, theirs = (np.array(list(map(self.right, side))) for side in (by_seed, baseline))
        return paired_gain(ours, theirs, self.gold, self.clusters, self.weights)

    def summarise(self, log_probs: np.ndarray) -> dict[str, Any]:
        return from_confusion(self.label_map.confusion(log_probs.argmax(-1), self.gold), self.label_map.labels)

    def measure(self, log_probs: np.ndarray) -> dict[str, Any]:
        """The metrics, and each label's recall by group column and value."""
        answers = log_probs.argmax(-1)
        groups = {
            column: {value: self._rates(answers, rows)["recall"] for value, rows in values.items()}
            for column, values in self.group_rows.items()
        }
        return asdict(Meter(self.label_map).add(Answers.of_scores(log_probs), self.gold).metrics()) | {"groups": groups}

    def rates_by_slice(self, log_probs: np.ndarray) -> dict[str, Any]:
        """What a gate can name: the rates on all rows, on each cue's and on each group's."""
        answers = log_probs.argmax(-1)
        return self._rates(answers, np.arange(len(answers))) | {
            "cues": {name: self._rates(answers, rows) for name, rows in self.cue_rows.items() if len(rows)},
            "groups": {
                column: {value: self._rates(answers, rows) for value, rows in values.items()}
                for column, values in self.group_rows.items()
            },
        }

    def _rates(self, answers: np.ndarray, rows: np.ndarray) -> dict[str, Any]:
        confusion = self.label_map.confusion(answers[rows], self.gold[rows])
        hits, sizes, said = (part.tolist() for part in (confusion.diagonal(), confusion.sum(1), confusion.sum(0)))
        by_label = list(zip(self.label_map.labels, hits, sizes, said, strict=False))
        return {
            "accuracy": sum(hits) / len(rows),
            "recall": {label: hit / size for label, hit, size, _ in by_label if size},
            "false_positive_rate": {
                label: (times - hit) / (len(rows) - size) for label, hit, size, times in by_label if size < len(rows)
            },
        }
