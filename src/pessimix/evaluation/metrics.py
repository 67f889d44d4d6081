"""How good a rule's scores are on one set, under that set's own labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score


@dataclass(frozen=True)
class Scoring:
    """How a model's answers are read on a set whose labels may be fewer than the model's."""

    model_labels: Sequence[str]
    labels: Sequence[str]
    label_map: Mapping[str, str]

    @cached_property
    def _targets(self) -> np.ndarray:
        """Model label -> the set's label, by number. One with no counterpart gets a number past the last."""
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers.get(self.label_map.get(label, ""), len(numbers)) for label in self.model_labels])

    def decide(self, log_scores: np.ndarray) -> np.ndarray:
        """The model's own argmax comes first and is then mapped: merged labels never pool their scores."""
        return self._targets[log_scores.argmax(-1)]

    def confusion(self, log_scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
        """(gold, predicted) counts, with a last column for answers that the set has no label for."""
        size = len(self.labels)
        cells = gold * (size + 1) + self.decide(log_scores)
        return np.bincount(cells, minlength=size * (size + 1)).reshape(size, size + 1)

    def log_odds(self, log_scores: np.ndarray, label: int) -> np.ndarray:
        """What AUC ranks by, since probabilities near 1 round to ties. With no argmax, merged labels do pool."""
        own = self._targets == label
        return np.nan_to_num(logsumexp(log_scores[:, own], axis=1) - logsumexp(log_scores[:, ~own], axis=1))

    def auc(self, log_scores: np.ndarray, gold: np.ndarray) -> float | None:
        """The mean over gold classes of one against the rest."""
        present = np.unique(gold)
        if len(present) < 2:
            return None
        return float(np.mean([roc_auc_score(gold == label, self.log_odds(log_scores, label)) for label in present]))

    def summarise(self, confusion: np.ndarray) -> dict[str, Any]:
        """Means over classes take those that the set has rows of."""
        right, actual, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)[:-1]
        present = np.flatnonzero(actual)
        recall = right[present] / actual[present]
        return {
            "accuracy": float(right.sum() / actual.sum()),
            "balanced_accuracy": float(recall.mean()),
            "macro_f1": float(np.mean(2 * right[present] / (actual + predicted)[present])),
            "recall": {self.labels[label]: float(value) for label, value in zip(present.tolist(), recall, strict=True)},
        }

    def measure(self, log_scores: np.ndarray, gold: np.ndarray) -> dict[str, Any]:
        return self.summarise(self.confusion(log_scores, gold)) | {"auc": self.auc(log_scores, gold)}


def over_seeds(results: Sequence[Any]) -> Any:
    """Results of one shape, with each number replaced by its mean, sample deviation and every seed's value."""
    if isinstance(results[0], dict):
        return {key: over_seeds([result[key] for result in results]) for key in results[0]}
    if results[0] is None:
        return None
    spread = float(np.std(results, ddof=1)) if len(results) > 1 else None
    return {"mean": float(np.mean(results)), "std": spread, "seeds": [float(result) for result in results]}
