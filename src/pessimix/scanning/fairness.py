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
EXPLAINED, NAMES_THE_LABEL = 1.8, 3.5  # standard deviations among all the words
SAME_MEANING, LEAST_Z = 0.5, 3.0
# The names of groups explain each other's link, and would pass as fair. A multilingual encoder needs no translation.
GROUPS = (
    "muslims", "jews", "christians", "hindus", "blacks", "whites", "asians", "africans", "arabs", "mexicans", "chinese",
    "immigrants", "refugees", "women", "men", "gays", "lesbians", "transgender", "disabled",
)  # fmt: skip
# Praise and blame are what most labels are about, and a label's name, such as 0 or "non-hateful", seldom says so.
JUDGEMENTS = (
    "good", "great", "excellent", "nice", "love", "happy", "beautiful", "thanks",
    "bad", "terrible", "mediocre", "disappointing", "hate", "sad", "stupid", "disgusting", "fucking",
)  # fmt: skip


@dataclass(frozen=True)
class Fairness:
    """Each array but the first is (words, labels)."""

    vectors: np.ndarray
    unexplained: np.ndarray  # from 0 to 1
    means_label: np.ndarray  # plainly, whatever these rows show
    is_fair: np.ndarray
    names_a_group: np.ndarray

    @classmethod
    def of(cls, sample: Sample, words: Sequence[str], marks: csr_array) -> Self:
        meaning = sample.meaning
        assert meaning
        centre = meaning(words).mean(0)  # common words lie near it, and would otherwise be like everything
        vectors = normalize(meaning(words) - centre)

        def likeness(others: Sequence[str]) -> np.ndarray:
            return vectors @ normalize(meaning(others) - centre).T

        links = Link.of_each(marks.T @ sample.is_label, sample.is_label.sum(0), sample.labels_a_row)
        weights = links.holders / (links.holders + HALF_WEIGHT_ROWS)
        expected = _standardised(left_out_predictions(vectors, links.log_odds, weights))
        names = [label.replace("_", " ") for label in sample.labels]
        like_label = _standardised(likeness(names)) * [any(map(str.isalpha, name)) for name in names]
        explained = np.maximum(expected, (expected + like_label) / np.sqrt(2))
        is_group, judges = (likeness(each).max(1, keepdims=True) >= SAME_MEANING for each in (GROUPS, JUDGEMENTS))
        means_label = (like_label >= NAMES_THE_LABEL) | judges
        is_fair = means_label | (explained >= EXPLAINED)
        for label, is_plain in enumerate((is_fair & (links.z >= LEAST_Z)).T):
            is_fair[:, label] |= (vectors @ vectors[is_plain].T).max(1, initial=0) >= SAME_MEANING
        return cls(
            vectors, 1 - (explained / EXPLAINED).clip(0, 1) ** 2 / 3, means_label, is_fair, is_group & ~means_label
        )


def _standardised(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(0)) / (columns.std(0) + 1e-9)


def left_out_predictions(vectors: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row of targets as a weighted ridge regression on the other rows' vectors predicts it."""
    features = np.hstack([vectors, np.ones((len(vectors), 1))])
    weighted = features * weights
    solved = np.linalg.solve(weighted.T @ features + PENALTY * np.eye(features.shape[1]), weighted.T)
    leverage = np.einsum("ij,ji->i", features, solved)[:, None]
    return (features @ (solved @ targets) - leverage * targets) / (1 - leverage)
