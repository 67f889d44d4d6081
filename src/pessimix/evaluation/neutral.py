"""Cue-neutral rows: rows weighted so that the cues say nothing of the label."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

INVERSE_PENALTY = 3.0  # weak, so that a word with a few dozen rows gets nearly all of its weight
LARGEST_WEIGHT = 20.0  # a row that weighed more would decide too much alone


@dataclass(frozen=True)
class CueLink:
    """What some cues say of the label, by a logistic regression. `held` is always a (rows, cues) matrix of 0 and 1."""

    weights: np.ndarray  # (cues, labels)
    bias: np.ndarray  # (labels,)
    shares: np.ndarray  # (labels,): in the rows that it was fitted on

    @classmethod
    def fit(cls, held: Any, gold: np.ndarray, classes: int) -> Self:
        weights, bias = np.zeros((held.shape[1], classes)), np.zeros(classes)
        shares, present = np.bincount(gold, minlength=classes) / len(gold), np.unique(gold)
        if held.shape[1] and len(present) > 1:
            from sklearn.linear_model import LogisticRegression  # which takes a second

            fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(held, gold)
            # With two classes, scikit-learn gives only the second one's row.
            fitted_classes = present[-len(fitted.intercept_) :]
            weights[:, fitted_classes], bias[fitted_classes] = fitted.coef_.T, fitted.intercept_
            bias[present] -= np.log(shares[present])
        return cls(weights, bias, shares)

    def logits(self, held: Any) -> np.ndarray:
        """log p(label | cues) − log p(label): what the cues say, and not which label is common."""
        return np.asarray(held @ self.weights + self.bias)

    def neutral_weights(self, held: Any, gold: np.ndarray) -> np.ndarray:
        """p(label) / p(label | cues) for each row.

        A label's weights have a mean of 1, less the share of its cue-neutral rows that these rows have nothing like.
        """
        shares = self.shares.clip(min=1e-12)
        given_cues = softmax(self.logits(held) + np.log(shares), axis=1)[np.arange(len(gold)), gold]
        return np.minimum(shares[gold] / given_cues, LARGEST_WEIGHT)


def neutral_cells(counts: np.ndarray) -> np.ndarray:
    """The exact form for one cue: its (values, labels) counts as they would be if it said nothing of the label."""
    return np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
