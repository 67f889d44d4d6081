"""Every rule's metrics over a stream of chunks, in memory that does not grow with the rows."""

from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from torch import Tensor

from pessimix.evaluation.metrics import Scoring
from pessimix.model.predictions import Predictions
from pessimix.model.rules import log_scores, rule_names

# AUC needs a ranking, which counts of rows by their log odds give to within these bins. They are
# narrowest near even odds, where a weak model's scores crowd together.
EDGES = np.sinh(np.linspace(-9, 9, 8191)) / 100


class RunningMetrics:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        size = len(scoring.labels)
        self.confusions: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((size, size + 1), int))
        # rule -> (label, whether it is the gold one, bin)
        self._counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((size, 2, len(EDGES) + 1), int))

    def add(self, predictions: Predictions, gold: np.ndarray, discounts: Tensor | None = None) -> None:
        for rule in rule_names(discounts is not None):
            scores = log_scores(predictions, rule, discounts).double().numpy()
            self.confusions[rule] += self.scoring.confusion(scores, gold)
            for label, counts in enumerate(self._counts[rule]):
                bins = np.searchsorted(EDGES, self.scoring.log_odds(scores, label))
                np.add.at(counts, ((gold == label).astype(int), bins), 1)

    def results(self) -> dict[str, Any]:
        return {
            rule: self.scoring.summarise(confusion) | {"auc": _auc(self._counts[rule])}
            for rule, confusion in self.confusions.items()
        }


def _auc(counts: np.ndarray) -> float | None:
    is_gold, rank = np.indices(counts.shape[1:]).reshape(2, -1)
    areas = [roc_auc_score(is_gold, rank, sample_weight=label.ravel()) for label in counts if label.sum(1).all()]
    return float(np.mean(areas)) if areas else None
