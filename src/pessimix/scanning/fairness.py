"""Whether a word's meaning explains its link with a label. A fair word shares its link with words that mean the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample

PENALTY, HALF_WEIGHT_ROWS = 1.0, 20
EXPLAINED = 0.35  # of a link's log odds ratio
LIKE_THE_LABEL, LIKE_A_GROUP = 0.5, 0.6
# The names of groups explain each other's link, and would pass as fair. A multilingual encoder needs no translation.
GROUPS = (
    "muslims", "jews", "christians", "hindus", "blacks", "whites", "asians", "africans", "arabs", "mexicans", "chinese",
    "immigrants", "refugees", "women", "men", "gays", "lesbians", "transgender", "disabled",
)  # fmt: skip


@dataclass(frozen=True)
class Fairness:
    """Each array but the first is (words, labels)."""

    vectors: np.ndarray
    unexplained: np.ndarray  # the share of the link
    is_fair: np.ndarray
    names_a_group: np.ndarray

    @classmethod
    def of(cls, sample: Sample, words: Sequence[str], marks: csr_array) -> Self:
        assert sample.meaning
        vectors = sample.meaning(words)
        links = Link.of_each(marks.T @ sample.is_label, sample.is_label.sum(0))
        expected = left_out_predictions(vectors, links.log_odds, links.holders / (links.holders + HALF_WEIGHT_ROWS))
        explained = (expected / links.log_odds.clip(min=0.1)).clip(0, 1)
        like_label = vectors @ sample.meaning([label.replace("_", " ") for label in sample.labels]).T
        means_label = like_label >= LIKE_THE_LABEL
        is_group = (vectors @ sample.meaning(GROUPS).T).max(1, keepdims=True) >= LIKE_A_GROUP
        return cls(vectors, 1 - explained, means_label | (explained >= EXPLAINED), is_group & ~means_label)


def left_out_predictions(vectors: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row of targets as a weighted ridge regression on the other rows' vectors predicts it."""
    features = np.hstack([vectors, np.ones((len(vectors), 1))])
    weighted = features * weights
    solved = np.linalg.solve(weighted.T @ features + PENALTY * np.eye(features.shape[1]), weighted.T)
    leverage = np.einsum("ij,ji->i", features, solved)[:, None]
    return (features @ (solved @ targets) - leverage * targets) / (1 - leverage)
