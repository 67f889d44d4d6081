"""How good a model's answers and scores are on one set, under that set's own labels.

scikit-learn is imported where it is called: that takes a second, and the report only reads these results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from pessimix.data.label_map import LabelMap
from pessimix.predictors.base import Answers

# AUC needs a ranking of all the rows. Past this many scores it comes from counts in the bins below, so that memory
# stays fixed. The bins are narrowest near even odds, where a weak model's scores crowd together.
MAX_KEPT_SCORES = 1_000_000
BIN_EDGES = np.sinh(np.linspace(-9, 9, 8191)) / 100


@dataclass(frozen=True)
class Metrics:
    """Fractions. Means over classes take those that the set has rows of."""

    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    recall: dict[str, float]
    auc: float | None  # the mean of each class against the rest. None for a model with no scores


@dataclass(frozen=True)
class LabelMetrics:
    """Of one of several labels. A figure is None where it has no rows to rest on."""

    rows: int  # that have the label
    accuracy: float
    balanced_accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None


class Meter:
    """Takes a set's rows a chunk at a time, and gives the metrics of them all."""

    def __init__(self, label_map: LabelMap) -> None:
        self.label_map, size = label_map, len(label_map.labels)
        self.confusion = np.zeros((size, size + 1), int)
        self._has_scores = True
        self._kept: list[tuple[np.ndarray, np.ndarray]] = []
        self._binned: np.ndarray | None = None  # (label, whether it is the gold one, bin)

    def add(self, answers: Answers, gold: np.ndarray) -> "Meter":
        self.confusion += self.label_map.confusion(answers.chosen, gold)
        if answers.log_probs is None:
            self._has_scores = False
            return self
        self._kept.append((log_odds(self.label_map, answers.log_probs), gold))
        if self.confusion.sum() * len(self.confusion) > MAX_KEPT_SCORES:
            self._bin_what_is_kept()
        return self

    def metrics(self) -> Metrics:
        return Metrics(**from_confusion(self.confusion, self.label_map.labels), auc=self._auc())

    def label_metrics(self) -> LabelMetrics:
        """For the two classes of one of several labels."""
        (passed, false_alarms), (missed, caught) = self.confusion[:, :2].tolist()
        recall, specificity = _share(caught, missed), _share(passed, false_alarms)
        return LabelMetrics(
            rows=caught + missed,
            accuracy=(caught + passed) / int(self.confusion.sum()),
            balanced_accuracy=None if recall is None or specificity is None else (recall + specificity) / 2,
            precision=_share(caught, false_alarms),
            recall=recall,
            f1=None if recall is None else _share(2 * caught, missed + false_alarms),
            auc=self._auc(),
        )

    def _bin_what_is_kept(self) -> None:
        size = len(self.confusion)
        if self._binned is None:
            self._binned = np.zeros((size, 2, len(BIN_EDGES) + 1), int)
        while self._kept:
            odds, gold = self._kept.pop()
            labels = np.arange(size)
            np.add.at(self._binned, (labels, (gold[:, None] == labels).astype(int), BIN_EDGES.searchsorted(odds)), 1)

    def _auc(self) -> float | None:
        from sklearn import metrics

        if len(present := np.flatnonzero(self.confusion.sum(1))) < 2 or not self._has_scores:
            return None
        if self._binned is None:
            odds, gold = map(np.concatenate, zip(*self._kept, strict=True))
            return float(np.mean([metrics.roc_auc_score(gold == label, odds[:, label]) for label in present]))
        is_gold, rank = np.indices(self._binned.shape[1:]).reshape(2, -1)
        counts = self._binned.reshape(len(self._binned), -1)
        return float(np.mean([metrics.roc_auc_score(is_gold, rank, sample_weight=counts[label]) for label in present]))


def _share(some: int, others: int) -> float | None:
    return some / (some + others) if some + others else None


def over_labels(labels: Mapping[str, LabelMetrics]) -> Metrics:
    """Each figure is the mean over the labels that have it."""

    def mean(name: str) -> Any:
        figures = [figure for each in labels.values() if (figure := getattr(each, name)) is not None]
        return float(np.mean(figures)) if figures else None

    recall = {label: each.recall for label, each in labels.items() if each.recall is not None}
    return Metrics(mean("accuracy"), mean("balanced_accuracy"), mean("f1"), recall, mean("auc"))


def from_confusion(confusion: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    """The metrics that need no ranking. scikit-learn gets each cell as one row, weighted by its count."""
    from sklearn import metrics

    (gold, predicted), present = np.nonzero(confusion), np.flatnonzero(confusion.sum(1))
    counts = confusion[gold, predicted]
    _, recall, f1, _ = metrics.precision_recall_fscore_support(
        gold, predicted, labels=present, sample_weight=counts, zero_division=0
    )
    return {
        "accuracy": float(metrics.accuracy_score(gold, predicted, sample_weight=counts)),
        "balanced_accuracy": float(recall.mean()),
        "macro_f1": float(f1.mean()),
        "recall": dict(zip([labels[label] for label in present.tolist()], recall.tolist(), strict=True)),
    }


def log_odds(label_map: LabelMap, log_probs: np.ndarray) -> np.ndarray:
    """(rows, the set's labels): what AUC ranks by, since probabilities near 1 round to ties. Merged labels pool."""
    pooled = np.full((len(log_probs), len(label_map.labels) + 1), -np.inf)
    for label, target in enumerate(label_map.targets):
        pooled[:, target] = np.logaddexp(pooled[:, target], log_probs[:, label])
    pooled -= logsumexp(pooled, axis=1, keepdims=True)
    # 1 − p loses its digits only for a row's likeliest label, so that one sums the others.
    is_top = np.arange(pooled.shape[1]) == pooled.argmax(1)[:, None]
    others = np.where(is_top, -np.inf, pooled)
    rest = np.where(is_top, logsumexp(others, axis=1, keepdims=True), np.log1p(-np.exp(others)))
    return np.nan_to_num(pooled - rest)[:, :-1]


def over_seeds(results: Sequence[Any]) -> Any:
    """Results of one shape, with each number replaced by its mean, sample deviation and every seed's value."""
    if isinstance(results[0], dict):
        return {key: over_seeds([result[key] for result in results]) for key in results[0]}
    if results[0] is None:
        return None
    spread = float(np.std(results, ddof=1)) if len(results) > 1 else None
    return {"mean": float(np.mean(results)), "std": spread, "seeds": [float(result) for result in results]}
