"""Whether a word's meaning explains its link with a label. A fair word shares its link with its synonyms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample

PENALTY, HALF_WEIGHT_ROWS = 1.0, 20
EXPLAINED, NAMES_THE_LABEL = 1.8, 4.0  # standard deviations among all the words
SAME_MEANING, LEAST_Z = 0.5, 3.0
# The names of groups explain each other's link, and would pass as fair. A multilingual encoder needs no translation.
GROUPS = (
    "muslims", "jews", "christians", "hindus", "blacks", "whites", "asians", "africans", "arabs", "mexicans", "chinese",
    "immigrants", "refugees", "women", "men", "gays", "lesbians", "transgender", "disabled",
)  # fmt: skip


@dataclass(frozen=True)
class Fairness:
    """Each array but the first is (words, labels)."""

    vectors: np.ndarray
    unexplained: np.ndarray  # from a half to 1
    is_fair: np.ndarray
    names_a_group: np.ndarray

    @classmethod
    def of(cls, sample: Sample, words: Sequence[str], marks: csr_array) -> Self:
        assert sample.meaning
        vectors = sample.meaning(words)
        centre = vectors.mean(0)  # common words lie near it, and would otherwise be like everything
        names = [label.replace("_", " ") for label in sample.labels]
        vectors, of_labels, of_groups = (
            normalize(each - centre) for each in (vectors, sample.meaning(names), sample.meaning(GROUPS))
        )
        links = Link.of_each(marks.T @ sample.is_label, sample.is_label.sum(0))
        weights = links.holders / (links.holders + HALF_WEIGHT_ROWS)
        expected = _standardised(left_out_predictions(vectors, links.log_odds, weights))
        likeness = _standardised(vectors @ of_labels.T) * [any(map(str.isalpha, name)) for name in names]
        explained = np.maximum(expected, (expected + likeness) / np.sqrt(2))
        means_label = likeness >= NAMES_THE_LABEL
        is_fair = means_label | (explained >= EXPLAINED)
        is_linked = links.z >= LEAST_Z
        for label, is_plain in enumerate((is_fair & is_linked).T):
            is_fair[:, label] |= (vectors @ vectors[is_plain].T).max(1, initial=0) >= SAME_MEANING
        is_group = (vectors @ of_groups.T).max(1, keepdims=True) >= SAME_MEANING
        return cls(vectors, 1 - explained.clip(0, EXPLAINED) / (2 * EXPLAINED), is_fair, is_group & ~means_label)


def _standardised(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(0)) / (columns.std(0) + 1e-9)


def left_out_predictions(vectors: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row of targets as a weighted ridge regression on the other rows' vectors predicts it."""
    features = np.hstack([vectors, np.ones((len(vectors), 1))])
    weighted = features * weights
    solved = np.linalg.solve(weighted.T @ features + PENALTY * np.eye(features.shape[1]), weighted.T)
    leverage = np.einsum("ij,ji->i", features, solved)[:, None]
    return (features @ (solved @ targets) - leverage * targets) / (1 - leverage)
